- id: evalspec-validate
  name: Validate evalspec specs
  description: Checks every spec against its data, with no key and no network.
  language: golang
  entry: evalspec validate
  # A change to data, a prompt or an include can break a spec that has not changed, so all specs are checked.
  pass_filenames: false
  files: (?i)\.(ya?ml|jsonl?|ndjson|csv|tsv|xlsx|parquet|md|txt)$
