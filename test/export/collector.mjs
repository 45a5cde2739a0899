import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
// An earlier release of OpenTelemetry's library, which is the last to ship classes made from the protocol's own files.
import definitions from 'otlp-definitions/build/src/generated/root.js';

const { ExportLogsServiceRequest, ExportLogsServiceResponse } = definitions.opentelemetry.proto.collector.logs.v1;

const valueOf = (any) =>
  any.arrayValue?.values.map(valueOf) ?? (any.value === 'intValue' ? Number(any.intValue) : any[any.value]);
const attributesOf = ({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));

export const partialSuccess = (fields) => ExportLogsServiceResponse.encode({ partialSuccess: fields }).finish();

/**
 * A collector on loopback. While `trouble` is set, it is given each response and the request's records, and those are
 * not kept if it returns true. The caller must call `close()`.
 */
export async function startCollector({ keep = (record) => record } = {}) {
  const collector = { records: [], requests: [], trouble: undefined };
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request);
    const records = ExportLogsServiceRequest.decode(bytes).resourceLogs.flatMap(({ resource, scopeLogs }) =>
      scopeLogs
        .flatMap(({ logRecords }) => logRecords)
        .map((record) => ({
          ...attributesOf(record),
          resource: attributesOf(resource),
          event: record.eventName,
          at: Number(BigInt(record.timeUnixNano.toString()) / 1_000_000n),
          body: valueOf(record.body),
        })),
    );
    collector.requests.push({ url: request.url, headers: request.headers });
    if (collector.trouble?.(response, records)) return;
    collector.records.push(...records.map(keep));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(collector, { url, close: () => server.close().closeAllConnections() });
}
