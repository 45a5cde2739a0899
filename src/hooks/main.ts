import { runHook } from './run';

// The launcher's bundle: `hook.js AGENT`, then the socket of a host that has already failed this call, or `alone`.
const [agent = '', without] = process.argv.slice(2);
void runHook(agent, without);
