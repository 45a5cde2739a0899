import { serveMethods } from '../../storage/worker-server';
import { callsOf } from './calls';
import { alignmentOf, listCassettes, outlineOf, stepOf } from './views';

const METHODS = { listCassettes, outlineOf, stepOf, callsOf, alignmentOf };

export type CassetteMethods = typeof METHODS;

serveMethods(METHODS);
