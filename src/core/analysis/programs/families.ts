import type { Programs } from '../scope';
import { WINDOWS_SHELLS } from '../windows/powershell';
import { CARRIERS } from './carriers';
import { CLOUDS } from './clouds';
import { CONTAINERS } from './containers';
import { DATABASES } from './databases';
import { NETWORK } from './network';
import { OTHER_VCS } from './other-vcs';
import { PHRASE_BOOK } from './phrase-book';
import { RUNNERS } from './runners';
import { TAMPERING } from './tampering';
import { FILE_PROGRAMS } from './files';
import { FILTERS } from './filters';
import { FINDERS } from './find';
import { GIT } from './git/git';
import { PRINTERS } from './printers';
import { SHELLS } from './shells';
import { WRAPPERS } from './wrappers';

export const FAMILIES: readonly Programs[] = [
  CARRIERS,
  CLOUDS,
  CONTAINERS,
  DATABASES,
  NETWORK,
  ...PHRASE_BOOK,
  RUNNERS,
  TAMPERING,
  FILE_PROGRAMS,
  FILTERS,
  FINDERS,
  GIT,
  OTHER_VCS,
  PRINTERS,
  SHELLS,
  WINDOWS_SHELLS,
  WRAPPERS,
];
