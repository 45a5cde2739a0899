import type { Programs } from '../scope';
import { ARCHIVES } from './archives';
import { CARRIERS } from './carriers';
import { CLOUDS } from './clouds';
import { CONTAINERS } from './containers';
import { DATABASES } from './databases';
import { FILE_PROGRAMS } from './files';
import { FILTERS } from './filters';
import { FINDERS } from './find';
import { FORGES } from './forges';
import { GIT } from './git/git';
import { HTTP } from './http';
import { INTERPRETERS } from './interpreters';
import { NETWORK } from './network';
import { OTHER_VCS } from './other-vcs';
import { PERMISSIONS } from './permissions';
import { PHRASE_BOOK } from './phrase-book';
import { PRINTERS } from './printers';
import { RUNNERS } from './runners';
import { SHELLS } from './shells';
import { TAMPERING } from './tampering';
import { TERRAFORM } from './terraform';
import { WINDOWS_PROGRAMS } from './windows';
import { WRAPPERS } from './wrappers';

export const FAMILIES: readonly Programs[] = [
  ARCHIVES,
  CARRIERS,
  CLOUDS,
  CONTAINERS,
  DATABASES,
  FORGES,
  HTTP,
  NETWORK,
  ...PHRASE_BOOK,
  RUNNERS,
  INTERPRETERS,
  TAMPERING,
  TERRAFORM,
  FILE_PROGRAMS,
  FILTERS,
  FINDERS,
  GIT,
  OTHER_VCS,
  PERMISSIONS,
  PRINTERS,
  SHELLS,
  WINDOWS_PROGRAMS,
  WRAPPERS,
];
