import type { Agent } from 'node:http';
import { isIP } from 'node:net';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { SocksProxyAgent } from 'socks-proxy-agent';

export interface WebProxy {
  agent: Agent;
  /** Its address without any password, for messages. */
  name: string;
}

const proxies = new Map<string, WebProxy>();

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` choose for an address, if any. */
export function webProxyFor(target: URL): WebProxy | undefined {
  const address = proxyAddress(target);
  if (!address) return undefined;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^(?:https?|socks(?:4a?|5h?)?):$/.test(url.protocol))
    throw new Error(`the proxy that the environment names for ${target.host} is not an HTTP or SOCKS address`);
  const key = `${target.protocol} ${address}`;
  const proxy = proxies.get(key) ?? { agent: agentFor(url, target), name: `${url.protocol}//${url.host}` };
  proxies.set(key, proxy);
  return proxy;
}

/** As curl reads the variables: a name in `NO_PROXY` covers its subdomains, and a proxy with no scheme speaks HTTP. */
function proxyAddress({ href, protocol, hostname, port }: URL): string | undefined {
  const labels = isIP(hostname) ? [] : hostname.split('.');
  const parents = labels.slice(1).map((_, at) => `${protocol}//${labels.slice(at + 1).join('.')}:${port}`);
  const address = getProxyForUrl(href);
  if (!address || !parents.every((parent) => getProxyForUrl(parent))) return undefined;
  return Object.values(process.env).includes(address) ? address : address.replace(/^https:/, 'http:');
}

function agentFor(proxy: URL, target: URL): Agent {
  const options = { keepAlive: true };
  if (proxy.protocol.startsWith('socks')) return new SocksProxyAgent(proxy, options);
  return target.protocol === 'https:' ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}
