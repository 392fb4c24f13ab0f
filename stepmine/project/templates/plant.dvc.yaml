# `dvc repro` runs each stage whose data or settings have changed, for each of the `stations` in params.yaml.
# A station whose input is wrong is named in the report, and costs no other.
stages:
  # Corrections are no dependency: they join the labels when you choose, with `dvc repro -sf train@NAME`.
  train:
    foreach: ${stations}
    do:
      cmd: stepmine plant train "${key}"
      deps:
        - stations/${key}/data/train
        - stations/${key}/data/labels.csv
        - stations/${key}/data/unlabelled
      params: [read, camera, train, "stations.${key}"]
      outs:
        - stations/${key}/model

  # Finished videos are kept in .stepmine-work, so only new ones are recognised.
  recognize:
    foreach: ${stations}
    do:
      cmd: stepmine plant recognize "${key}"
      deps:
        - ${item.videos}
        - stations/${key}/model
      params: [camera, "stations.${key}"]
      outs:
        - stations/${key}/run

  # Reports stay out of DVC's cache, which would keep their clips past report.keep_days.
  check:
    foreach: ${stations}
    do:
      cmd: stepmine plant check "${key}"
      deps:
        - stations/${key}/run
        - stations/${key}/reference.yaml
        - stations/${key}/variants
        - stations/${key}/corrections
        - units
      params: [read, camera, check, report, "stations.${key}"]
      outs:
        - report/stations/${key}: {cache: false}

  report:
    cmd: stepmine plant report
    deps:
      - report/stations
    params: [report, stations]
    outs:
      - report/report.html: {cache: false}
      - report/cases.csv: {cache: false}
      - report/deviations.csv: {cache: false}
      - report/queue.csv: {cache: false}
    metrics:
      - report/summary.json: {cache: false}
