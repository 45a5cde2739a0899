/** The launcher keeps `NODE_EXTRA_CA_CERTS` under this name, because Node would read that file at each call's start. */
export const KEPT_AUTHORITIES = 'BELAY_EXTRA_CA_CERTS';

/** This process's environment, for a program of Belay's that must trust what the person's own environment does. */
export function environmentWithAuthorities(): NodeJS.ProcessEnv {
  const { [KEPT_AUTHORITIES]: kept, ...env } = process.env;
  return kept ? { ...env, NODE_EXTRA_CA_CERTS: kept } : env;
}
