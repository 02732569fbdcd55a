visual-regression:
  image: python:3.11
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
  cache:
    key: refbank-bank
    paths: [regtest-references/.refbank]
    when: always
  script:
    - pip install ./tools/refbank
    - refbank build --embedder builtin
    - ./scripts/capture-scenes.sh regtest-results
    - analyze-run regtest-results --out report --junit report/junit.xml --no-explain
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
