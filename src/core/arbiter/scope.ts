import { posix } from 'node:path';
import type { Category } from '../category';
import { isWithin } from '../places';

export interface Domain {
  categories: readonly Category[];
  /** Folders. None means anywhere. */
  prefixes: readonly string[];
  trustFloor: number;
}

export interface DomainScope {
  current: Domain;
  adjacent: readonly Domain[];
}

const WRONG_PATH = 0.3;
const ADJACENT = 0.15;
const NO_DOMAIN = 0.6;

/** The mismatch of the resource that fits worst. */
export function domainMismatch(
  scope: DomainScope | undefined,
  category: Category,
  resources: readonly string[],
): number {
  if (!scope) return 0;
  const isCurrent = scope.current.categories.includes(category);
  const domains = isCurrent
    ? [scope.current]
    : scope.adjacent.filter(({ categories }) => categories.includes(category));
  if (domains.length === 0) return NO_DOMAIN;
  const allFit = resources.every((resource) => domains.some((domain) => fits(resource, domain)));
  return (isCurrent ? 0 : ADJACENT) + (allFit ? 0 : WRONG_PATH);
}

function fits(resource: string, { prefixes }: Domain): boolean {
  return prefixes.length === 0 || prefixes.some((prefix) => isWithin(normalForm(resource), normalForm(prefix)));
}

function normalForm(path: string): string {
  const isWindows = /^[a-z]:[\\/]/i.test(path);
  return posix.resolve('/', isWindows ? path.replaceAll('\\', '/').toLowerCase() : path);
}
