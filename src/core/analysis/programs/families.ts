import type { Programs } from '../scope';
import { ARCHIVES } from './local/archives';
import { REMOTE_EXEC } from './launchers/remote-exec';
import { CLOUDS } from './remote/clouds';
import { CONTAINERS } from './remote/containers';
import { DATABASES } from './remote/databases';
import { FILE_PROGRAMS } from './local/files';
import { FILTERS } from './local/filters';
import { FINDERS } from './local/find';
import { FORGES } from './remote/forges';
import { GIT } from './git/git';
import { HTTP } from './remote/http';
import { INTERPRETERS } from './launchers/interpreters';
import { NETWORK } from './remote/network';
import { OTHER_VCS } from './other-vcs';
import { PERMISSIONS } from './local/permissions';
import { PATTERN_PROGRAMS } from './patterns';
import { PRINTERS } from './local/printers';
import { RUNNERS } from './launchers/runners';
import { SHELL_PROGRAMS } from './launchers/shells';
import { TAMPERING } from './tampering';
import { TERRAFORM } from './remote/terraform';
import { WINDOWS_PROGRAMS } from './launchers/windows';
import { WRAPPERS } from './launchers/wrappers';

export const FAMILIES: readonly Programs[] = [
  ARCHIVES,
  REMOTE_EXEC,
  CLOUDS,
  CONTAINERS,
  DATABASES,
  FORGES,
  HTTP,
  NETWORK,
  ...PATTERN_PROGRAMS,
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
  SHELL_PROGRAMS,
  WINDOWS_PROGRAMS,
  WRAPPERS,
];
