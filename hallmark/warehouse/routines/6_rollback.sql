-- Back to what was live before the last publication that changed something.

-- Fills the temporary table _previous with a mart as it was before the change.
create or replace function ops.rebuild_previous(change ops.changes) returns void
language plpgsql
set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 1 as $$
begin
    execute format('create temp table _previous (%s)', (
        select string_agg(format('%I %s', name, type), ', ')
        from jsonb_to_recordset(change.previous_columns) as _ (name text, type text)
    ));
    execute format(
        'with undo as (select * from ops.undo_rows where publication_id = $1 and mart = $2), '
        'texts as ('
        '    select _row::text as row_text from marts.%I as _row where $3'
        '    except all select row_text from undo where was_added'
        '    union all select row_text from undo where not was_added'
        ') insert into _previous select (_row).* from (select row_text::_previous as _row from texts offset 0) _',
        change.mart
    ) using change.publication_id, change.mart, change.kind = 'rows';
end $$;

-- Returns the publication that was undone.
create or replace function ops.roll_back(_source text, _token text) returns bigint
language plpgsql set lock_timeout = '30s' as $$
declare
    undone bigint := ops.last_change(_source);
    change ops.changes;
begin
    perform ops.check_lease(_source, _token);
    if (select rolled_back_at from ops.publications where publication_id = undone) is not null then
        perform ops.refuse(format('%s is already rolled back, and only one step back is kept.', _source));
    elsif not exists (select from ops.publications where source = _source and publication_id < undone) then
        perform ops.refuse(format('%s has no earlier publication to go back to.', _source));
    end if;

    for change in
        select * from ops.changes
        where publication_id = undone and mart in (select name from ops.marts)
        order by kind <> 'rows', mart
    loop
        if change.kind <> 'rows' then
            perform ops.lock_marts(array(
                select mart from ops.changes
                where publication_id = undone and kind <> 'rows' and ops.mart(mart) is not null
            ));
        end if;
        if change.kind = 'created' then
            perform ops.drop_mart(change.mart);
        else
            perform ops.rebuild_previous(change);
            perform ops.make_mart_equal(_source, 'pg_temp._previous'::text::regclass, change.previous_spec, null, null);
            drop table _previous;
        end if;
    end loop;

    delete from ops.undo_rows where publication_id = undone;
    -- Later publications changed nothing, so they would bring back the very same rows.
    update ops.publications set rolled_back_at = now(), is_held = true
    where source = _source and publication_id >= undone;
    return undone;
end $$;
