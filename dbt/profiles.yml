# `hallmark dbt` sets these variables. One target only: the gate guards a database, not a schema.
hallmark:
  target: warehouse
  outputs:
    warehouse:
      type: postgres
      host: "{{ env_var('WAREHOUSE_HOST') }}"
      port: "{{ env_var('WAREHOUSE_PORT', '5432') | as_number }}"
      user: "{{ env_var('WAREHOUSE_USER', 'hallmark') }}"
      password: "{{ env_var('WAREHOUSE_PASSWORD', '') }}"
      dbname: "{{ env_var('WAREHOUSE_DB', 'hallmark') }}"
      sslmode: "{{ env_var('WAREHOUSE_SSLMODE', 'prefer') }}"
      keepalives_idle: 30
      schema: staging
      threads: 4
