import type { Programs } from '../scope';
import { ENV_PRINTERS } from '../secrets/env-printers';
import { CODE_SCREENS } from './code-screens';
import { GIT } from './git/git';
import { INTERPRETERS } from './launchers/interpreters';
import { MACOS_PROGRAMS } from './launchers/macos';
import { REMOTE_EXEC } from './launchers/remote-exec';
import { RUNNERS } from './launchers/runners';
import { SHELL_PROGRAMS } from './launchers/shells';
import { WINDOWS_PROGRAMS } from './launchers/windows';
import { WRAPPERS } from './launchers/wrappers';
import { ARCHIVES } from './local/archives';
import { FILE_PROGRAMS } from './local/files';
import { FILTERS } from './local/filters';
import { FINDERS } from './local/find';
import { PERMISSIONS } from './local/permissions';
import { PRINTERS } from './local/printers';
import { PROCESSES } from './local/processes';
import { OTHER_VCS } from './other-vcs';
import { just } from './recipes/just';
import { make } from './recipes/make';
import { task } from './recipes/task';
import { CLOUDS } from './remote/clouds';
import { CONTAINERS } from './remote/containers';
import { DATABASES } from './remote/databases';
import { FORGES } from './remote/forges';
import { HTTP } from './remote/http';
import { NETWORK } from './remote/network';
import { TERRAFORM } from './remote/terraform';
import { TAMPERING } from './tampering';

export const FAMILIES: readonly Programs[] = [
  ARCHIVES,
  REMOTE_EXEC,
  CLOUDS,
  CONTAINERS,
  DATABASES,
  FORGES,
  HTTP,
  NETWORK,
  RUNNERS,
  { 'make gmake': make, just, 'task go-task': task },
  INTERPRETERS,
  TAMPERING,
  CODE_SCREENS,
  TERRAFORM,
  FILE_PROGRAMS,
  FILTERS,
  ENV_PRINTERS,
  FINDERS,
  GIT,
  OTHER_VCS,
  PERMISSIONS,
  PRINTERS,
  PROCESSES,
  SHELL_PROGRAMS,
  MACOS_PROGRAMS,
  WINDOWS_PROGRAMS,
  WRAPPERS,
];
