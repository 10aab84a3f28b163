-- SPDX-License-Identifier: GPL-2.0
-- Inserts, indexes, joins, sorts and updates. ROWS is replaced with a number.
CREATE TABLE item(id INTEGER PRIMARY KEY, owner INTEGER, price REAL, name TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ROWS)
INSERT INTO item SELECT i, i * 7919 % 1000, i % 977 / 4.0, printf('item-%x', i * 2654435761 % 99991) FROM n;
CREATE INDEX by_owner ON item(owner);
CREATE INDEX by_name ON item(name);
SELECT count(*), sum(price) FROM item WHERE name LIKE '%a%b%';
SELECT count(*) FROM item a JOIN item b ON a.name = b.name;
SELECT owner, sum(price) AS total FROM item GROUP BY owner ORDER BY total DESC, owner LIMIT 3;
UPDATE item SET price = price * 2, name = upper(name) WHERE id % 3 = 0;
SELECT max(running) FROM (SELECT sum(price) OVER (PARTITION BY owner ORDER BY id) AS running FROM item);
DELETE FROM item WHERE owner % 2 = 0;
SELECT count(DISTINCT name) FROM item;
PRAGMA integrity_check;
