// The entry of dist/postgres-driver.js.
export { Client } from 'pg';
export { from as copyFrom, to as copyTo } from 'pg-copy-streams';
