-- An empty channel is a snapshot. Extracts with no rows at all are not.
select 'the raw files hold no channel and no video' as problem
where
    not exists (select 1 from {{ source('youtube', 'channels') }})
    and not exists (select 1 from {{ source('youtube', 'extracts') }})
