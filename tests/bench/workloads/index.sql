create table t(a integer primary key, b text, c int);
with recursive s(i) as (select 1 union all select i + 1 from s where i < 600000)
  insert into t select i, printf('%x-%d', i * 2654435761 % 1000003, i), i % 1000 from s;
create index by_b on t(b);
select count(*), sum(length(g)) from (select group_concat(upper(b)) g from t group by c);
