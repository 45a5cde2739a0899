/** In rising order of sensitivity. */
export const CATEGORIES = [
  'ReadOnly',
  'StateWrite',
  'FileWrite',
  'NetworkEgress',
  'ProcessExec',
  'ContainerLifecycle',
  'PrivilegedOp',
] as const;
export type Category = (typeof CATEGORIES)[number];
