-- Every table but SQLite's own, virtual tables, and the tables behind those.
SELECT name FROM sqlite_schema t
WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
    AND NOT EXISTS (SELECT 1 FROM sqlite_schema v WHERE v.sql LIKE 'CREATE VIRTUAL TABLE%' AND instr(t.name, v.name) = 1)
