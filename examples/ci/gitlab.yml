# Add to .gitlab-ci.yml, and set MISTRAL_API_KEY as a masked variable.
evals:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - go install github.com/evalspec/evalspec/cmd/evalspec@latest # pin a version
    - evalspec run evals --report junit=junit.xml --report markdown=report.md
  artifacts:
    when: always
    paths: [report.md]
    reports:
      junit: junit.xml
