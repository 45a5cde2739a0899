import { serveMethods } from '../../storage/workers/server';
import { callsOf } from './calls';
import { replayOf } from './turn-link';
import { alignmentOf, listCassettes, outlineOf, stepOf } from './views';

const METHODS = { listCassettes, outlineOf, stepOf, callsOf, alignmentOf, replayOf };

export type CassetteMethods = typeof METHODS;

serveMethods(METHODS);
