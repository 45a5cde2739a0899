// The entry of dist/mysql-driver.js.
export { createConnection } from 'mysql2/promise';
