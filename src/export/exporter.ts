import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { webProxyFor } from '../storage/web/proxy';

const OTLP = 'OTEL_EXPORTER_OTLP_';
const OWN_HEADERS = 'BELAY_OTLP_HEADERS';
/** The settings that say who the sender is, or whom it trusts. */
const PER_SERVICE = ['HEADERS', 'CLIENT_CERTIFICATE', 'CLIENT_KEY', 'CERTIFICATE'];

/**
 * An exporter for one collector. OpenTelemetry's variables may be there for a developer's own application, so those that
 * belong to another service are kept from it. `withheld` names them.
 */
export function exporterFor(url: URL): { exporter: OTLPLogExporter; withheld: string[] } {
  const { env } = process;
  const withheld = variablesOfOthers(url);
  const own = env[OWN_HEADERS];
  const proxy = webProxyFor(url);
  // The exporter reads the environment as it is made, and has no option to ignore it. This thread has its own copy.
  process.env = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
  if (own) Object.assign(process.env, { [`${OTLP}HEADERS`]: own, [`${OTLP}LOGS_HEADERS`]: undefined });
  try {
    const exporter = new OTLPLogExporter({ url: url.href, httpAgentOptions: proxy && (() => proxy.agent) });
    return { exporter, withheld: own ? withheld.filter((name) => !name.endsWith('HEADERS')) : withheld };
  } finally {
    process.env = env;
  }
}

export function describeWithheld(withheld: readonly string[]): string {
  const advice = withheld.some((name) => name.endsWith('HEADERS')) ? ` Give its headers in ${OWN_HEADERS}.` : '';
  return `Belay kept ${withheld.join(' and ')} from this collector, because the environment names another endpoint.${advice}`;
}

function variablesOfOthers({ origin }: URL): string[] {
  const endpoints = (...signals: string[]): string[] =>
    signals.flatMap((signal) => process.env[`${OTLP}${signal}ENDPOINT`]?.trim() ?? []).filter(Boolean);
  const firstSet = (...lists: string[][]): string[] => lists.find(({ length }) => length > 0) ?? [];
  const isElsewhere = (address: string): boolean => !URL.canParse(address) || new URL(address).origin !== origin;
  const meantFor = {
    '': firstSet(endpoints(''), endpoints('LOGS_'), endpoints('TRACES_', 'METRICS_')),
    LOGS_: firstSet(endpoints('LOGS_'), endpoints('')),
  };
  return Object.entries(meantFor)
    .filter(([, addresses]) => addresses.some(isElsewhere))
    .flatMap(([signal]) => PER_SERVICE.map((setting) => OTLP + signal + setting))
    .filter((name) => process.env[name]);
}
