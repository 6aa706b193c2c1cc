"""What makes dbt quicker must leave no trace in what it does."""

import psycopg2
import pytest

from hallmark.transform.tuning.connections import reuse_connections
from hallmark.transform.tuning.generated_code import CodeCache


@pytest.fixture
def reusing(server, monkeypatch):
    monkeypatch.setattr(psycopg2, "connect", psycopg2.connect)  # restored afterwards
    reuse_connections()
    login = {"host": server.host, "port": server.port, "user": server.user}
    return lambda: psycopg2.connect(**login, password=server.password, dbname=server.database)


def value(connection, query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


def test_a_reused_connection_keeps_nothing_of_its_last_session(reusing):
    first = reusing()
    pid = value(
        first, "set lock_timeout = '7s'; create temp table mine (); select pg_backend_pid()"
    )
    first.commit()
    value(first, "create table uncommitted (); select pg_advisory_lock(5)")
    first.close()
    first.close()

    second, third = reusing(), reusing()
    assert value(second, "select pg_backend_pid()") == pid != third.get_backend_pid()
    assert value(second, "show lock_timeout") == "0"
    assert value(second, "select coalesce(to_regclass('mine'), to_regclass('uncommitted'))") is None
    assert value(third, "select pg_try_advisory_xact_lock(5)")


def test_a_lost_connection_is_not_handed_out_again(reusing):
    lost, other = reusing(), reusing()
    value(other, f"select pg_terminate_backend({lost.get_backend_pid()}, 5000)")
    lost.close()
    assert value(reusing(), "select 1") == 1


def results(cache, compiled):
    def compiler(source):
        compiled.append(source)
        return compile(source, "<string>", "eval")

    sources = [f"{n} * 2" for n in range(3)]
    return [eval(cache.code("python", s, lambda s=s: compiler(s))) for s in sources]


@pytest.mark.parametrize("kept_bytes, compilations", [(None, 0), (100, 3)])
def test_saved_code_is_compiled_again_only_if_it_was_cut_short(tmp_path, kept_bytes, compilations):
    path, compiled = tmp_path / "cache", []
    first = results(cache := CodeCache(path), [])
    cache.save()
    path.write_bytes(path.read_bytes()[:kept_bytes])
    assert results(CodeCache(path), compiled) == first == [0, 2, 4]
    assert len(compiled) == compilations
