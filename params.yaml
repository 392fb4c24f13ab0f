# The settings with which `dvc repro` runs the demo in this checkout. A key that is left out has its
# default; `stepmine init` writes a file that lists them all.
read: {}
camera: {}
train:
  engine: fast
  seed: 0
check: {}
report:
  title: Laying the table
  notice: These videos are drawn. They show how stepmine works, and prove nothing about its accuracy on real footage.
airflow:
  reference: stepmine/demo/reference.yaml
  settle_minutes: 0
  training:
    held_out_videos: data/videos
    held_out_labels: data/true-labels.csv
