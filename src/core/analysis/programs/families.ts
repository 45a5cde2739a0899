import type { Programs } from '../scope';
import { FILE_PROGRAMS } from './files';
import { FILTERS } from './filters';
import { FINDERS } from './find';
import { GIT } from './git/git';
import { PRINTERS } from './printers';
import { SHELLS } from './shells';
import { WRAPPERS } from './wrappers';

export const FAMILIES: readonly Programs[] = [FILE_PROGRAMS, FILTERS, FINDERS, GIT, PRINTERS, SHELLS, WRAPPERS];
