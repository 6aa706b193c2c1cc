name: hallmark
profile: hallmark
config-version: 2

flags:
  send_anonymous_usage_stats: false
  # Without this, dbt would go on building after the gate has refused to start.
  skip_nodes_if_on_run_start_fails: true
  warn_error_options:
    silence: [UnusedResourceConfigPath]  # a project need not have seeds or intermediate models

# The gate recognises a running dbt by this comment.
query-comment: "hallmark {{ invocation_id }}"

on-run-start: "{{ open_gate() }}"
on-run-end: "{{ close_gate(results) }}"

seeds:
  hallmark:
    +post-hook: "{{ record_build() }}"
    +schema: staging

models:
  hallmark:
    +post-hook: "{{ record_build() }}"
    staging:
      +materialized: view
      +schema: staging
    intermediate:
      +materialized: view
      +schema: marts_build
    marts:
      +materialized: table
      +schema: marts_build
