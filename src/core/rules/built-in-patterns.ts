import type { Pattern } from './pattern';
import codeHosts from './patterns/code-hosts.json';
import databases from './patterns/databases.json';
import devices from './patterns/devices.json';
import disks from './patterns/disks.json';
import infrastructure from './patterns/infrastructure.json';
import outward from './patterns/outward.json';
import publishing from './patterns/publishing.json';
import secrets from './patterns/secrets.json';
import system from './patterns/system.json';

const FAMILIES = [codeHosts, databases, devices, disks, infrastructure, outward, publishing, secrets, system];

/** Each file is a policy. A test loads it as one, which checks its fields and runs its examples. */
export const BUILT_IN_PATTERNS = FAMILIES.flatMap<unknown>(({ customRules }) => customRules) as readonly Pattern[];
