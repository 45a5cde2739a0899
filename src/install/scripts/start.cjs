// Starts Belay's hook. Belay rewrites this file.
const fs = require('node:fs');
const { Script } = require('node:vm');
const filename = __dirname + '/hook.cjs';
const source = fs.readFileSync(filename).toString();
const cache = __dirname + '/@DIGEST@-' + process.versions.v8 + '-' + process.arch + '.cache';
const isCurrent = source.endsWith('@DIGEST@\n');
let cachedData;
try {
  if (isCurrent) cachedData = fs.readFileSync(cache);
} catch {
  // There is no cache yet.
}
const wrapped = '(function (require, module, exports, __filename, __dirname) {' + source + '})';
const script = new Script(wrapped, { filename, cachedData });
if (isCurrent && (!cachedData || script.cachedDataRejected)) {
  process.once('@JUDGED_ALONE@', () => {
    try {
      fs.writeFileSync(cache + process.pid, script.createCachedData(), { mode: 0o600, flush: true });
      fs.renameSync(cache + process.pid, cache);
    } catch {
      // The next call tries again.
    }
  });
}
// Few calls need these, and they are slow to load.
const late = ['node:child_process', 'node:fs/promises'];
const load = (id) => (late.includes(id) ? new Proxy({}, { get: (_, name) => require(id)[name] }) : require(id));
script.runInThisContext()(load, module, exports, filename, __dirname);
