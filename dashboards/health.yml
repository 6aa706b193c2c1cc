title: Pipeline health
description: What is live, how fresh it is, and what the gate has held back.
position: 90

filters:
  - {name: source, label: Source, choices: select source from health.sources order by 1}

columns:
  published_at: {label: Published}
  age_hours: {label: Age of the data, suffix: " h", decimals: 1}
  seconds: {suffix: " s", decimals: 1}

cards:
  - title: Sources live
    chart: number
    sql: select count(published_at) as sources from health.sources [[where source = {{source}}]]

  - title: Rows published
    chart: number
    sql: select sum(published_rows) as published_rows from health.sources [[where source = {{source}}]]

  - title: Rows rejected
    chart: number
    sql: select coalesce(sum(rows_rejected), 0) as rejected from health.files [[where source = {{source}}]]

  - title: Tests failing
    chart: number
    sql: select count(*) as tests from health.tests where status in ('fail', 'error') [[and source = {{source}}]]

  - title: Last publication and freshness
    description: The data's age counts from when it was loaded. Times are in UTC.
    chart: table
    sql: |
      select source, state, published_at, extract(epoch from now() - loaded_at) / 3600 as age_hours,
        tables, published_rows as rows, last_run_at as last_run, last_run_outcome as outcome
      from health.sources [[where source = {{source}}]]
      order by 1

  - title: Rows changed
    description: By the last 100 publications that changed something.
    chart: table
    width: 7
    sql: |
      select published_at, source || case when rolled_back_at is null then '' else ' (rolled back)' end as source,
        sum(rows_added) as added, sum(rows_removed) as removed, sum(rows_updated) as updated
      from health.changes [[where source = {{source}}]]
      group by publication_id, 1, 2 order by publication_id desc limit 100

  - title: Step times
    description: Of the run behind each source's live data.
    chart: row
    stacked: true
    width: 5
    sql: |
      select source, step, seconds from health.steps
      where run_id in (
          select max(run_id) from health.runs join health.sources using (source)
          where started_at <= published_at group by source
        )
        [[and source = {{source}}]]
      order by source, array_position(array['extract', 'load', 'silver', 'build', 'publish', 'docs'], step)

  - title: Rejected rows
    description: "`hallmark rejects SOURCE` shows the rows and the reasons."
    chart: table
    sql: |
      select source, file, rows_read, rows_rejected as rejected from health.files
      where rows_rejected > 0 [[and source = {{source}}]]
      order by rows_rejected desc, 1, 2 limit 500

  - title: Failed tests
    description: A test that only warns does not hold up a publication.
    chart: table
    sql: |
      select source, test, status, failing_rows from health.tests
      where status in ('fail', 'error', 'warn') [[and source = {{source}}]]
      order by status, 1, 2 limit 500
