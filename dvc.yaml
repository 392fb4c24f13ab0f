# Written by `python -m stepmine.project.pipeline` from stepmine/project/templates/dvc.yaml.jinja.
# `dvc repro` runs each stage whose data or settings have changed.
vars:
  # As a mapping, DVC passes the name to each command quoted, so that no shell reads it.
  - procedure:
      reference: stepmine/demo/reference.yaml  # YAML, PNML or BPMN

stages:
  draw:
    cmd: stepmine samples data
    outs:
      - data/train: {persist: true}
      - data/labels.csv: {persist: true}
      - data/videos: {persist: true}
      - data/true-labels.csv: {persist: true}

  # Corrections are no dependency: they join the labels when you choose, with `dvc repro -sf train`.
  train:
    cmd: stepmine train data/train --labels data/labels.csv --corrections corrections --out model --params params.yaml
    deps:
      - data/train
      - data/labels.csv
      - ml
      - eventlog
      - stepmine/training
    params: [read, camera, train]
    outs: [model]

  # Finished videos are kept in .stepmine-work, so only new ones are recognised.
  recognize:
    cmd: stepmine recognize data/videos --model model --out run --params params.yaml
    deps:
      - data/videos
      - model
      - ml
      - stepmine/recognition
      - stepmine/recordings
    params: [camera]
    outs: [run]

  evaluate:
    cmd: stepmine evaluate run --labels data/true-labels.csv --params params.yaml --json > evaluation.json
    deps:
      - run
      - data/true-labels.csv
      - ml/stepmine_ml/scoring.py
      - stepmine/training
    params: [read]
    outs:
      - evaluation.json: {cache: false}

  validate:
    cmd: stepmine stage validate run ${procedure} --out report --params params.yaml --corrections corrections
    deps:
      - run
      - ${procedure.reference}
      - corrections
      - eventlog
      - conformance
      - stepmine/checking
      - stepmine/reviews
      - stepmine/privacy
    params: [read, check]
    outs:
      - report/stages/log.json: {cache: false}
      - report/events.xes: {cache: false}
      - report/steps.csv: {cache: false}

  noise:
    cmd: stepmine stage noise run ${procedure} --out report --params params.yaml
    deps:
      - report/stages/log.json
      - eventlog/stepmine_eventlog/noise.py
      - stepmine/checking
    params: [check]
    outs:
      - report/stages/noise.json: {cache: false}

  discover:
    cmd: stepmine stage discover run ${procedure} --out report --params params.yaml
    deps:
      - report/stages/log.json
      - report/stages/noise.json
      - conformance
      - stepmine/checking
    params: [check]
    outs:
      - report/stages/discover.json: {cache: false}
      - report/discovered.pnml: {cache: false}

  compare:
    cmd: stepmine stage compare run ${procedure} --out report --params params.yaml
    deps:
      - report/stages/log.json
      - report/stages/discover.json
      - ${procedure.reference}
      - conformance
      - stepmine/checking
    params: [check]
    outs:
      - report/stages/compare.json: {cache: false}

  # The history is no dependency: a night that is judged again keeps the thresholds that it first had.
  judge:
    cmd: stepmine stage judge run ${procedure} --out report --params params.yaml --history history
    deps:
      - report/stages/log.json
      - run
      - ${procedure.reference}
      - conformance
      - stepmine/checking
      - stepmine/verdicts
      - stepmine/history
    params: [check]
    outs:
      - report/stages/judge.json: {cache: false}
      - report/cases.csv: {cache: false}
      - report/deviations.csv: {cache: false}

  # The report stays out of DVC's cache, which would keep its clips past report.keep_days.
  report:
    cmd: stepmine stage report run ${procedure} --out report --params params.yaml --history history
    deps:
      - report/stages/log.json
      - report/stages/compare.json
      - report/stages/judge.json
      - stepmine/report
      - stepmine/web
      - stepmine/pictures
      - stepmine/findings
      - stepmine/queue
    params: [camera, report]
    outs:
      - report/report.html: {cache: false}
      - report/summary.json: {cache: false}
      - report/queue.csv: {cache: false}
      - report/queue-cases.json: {cache: false}
      - report/clips: {cache: false}

  measure:
    cmd: stepmine measure report --model model --evaluation evaluation.json --out metrics
    deps:
      - model
      - report/stages/compare.json
      - report/stages/judge.json
      - evaluation.json
      - stepmine/project/metrics.py
    metrics:
      - metrics/scores.json: {cache: false}
    outs:
      - metrics/steps.csv: {cache: false}
      - metrics/verdicts.csv: {cache: false}
      - metrics/noise.csv: {cache: false}

plots:
  - metrics/steps.csv:
      title: Recall of each step, on people left out of training
      template: bar_horizontal_sorted
      x: recall
      y: step
  - metrics/verdicts.csv:
      title: Cases by verdict
      template: bar_horizontal
      x: cases
      y: verdict
  - metrics/noise.csv:
      title: GED_NAR as noise is added to the log
      template: linear
      x: rate
      y: ged_nar
