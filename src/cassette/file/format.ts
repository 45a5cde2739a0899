import * as z from 'zod/mini';

export const CASSETTE_VERSION = '0.1';

const MB = 2 ** 20;
export const CASSETTE_LIMITS = { cassetteBytes: 1024 * MB, exchangeBytes: 160 * MB, bodyBytes: 64 * MB, depth: 500 };

export const megabytes = (bytes: number): string => `${(bytes / MB).toLocaleString('en-US')} MB`;

const headers = z.optional(z.array(z.tuple([z.string(), z.string()])));
const payload = {
  headers,
  body: z.optional(z.unknown()),
  body_kind: z.optional(z.enum(['json', 'text', 'base64', 'omitted'])),
};

export const exchangeSchema = z.object({
  idx: z.int(),
  request: z.object({ method: z.string(), path: z.string(), ...payload }),
  response: z.object({
    status: z.int().check(z.gte(200), z.lte(999)),
    ...payload,
    /** Who hung up before the answer's end. */
    cut_off: z.optional(z.enum(['provider', 'agent'])),
  }),
  timing: z.optional(z.object({ started: z.string(), first_byte_ms: z.number(), total_ms: z.number() })),
});

export const headSchema = z.object({
  cassette_version: z.string(),
  id: z.string(),
  recorded: z.optional(
    z.object({
      at: z.optional(z.string()),
      agent: z.optional(z.string()),
      folder: z.optional(z.string()),
      repository: z.optional(z.string()),
      home: z.optional(z.string()),
      temp: z.optional(z.string()),
      /** The agent's key was in its environment, so a replay must put some key there. */
      keyed: z.optional(z.boolean()),
      /** The agent was told to behave as it does with its own provider, so a replay must tell it the same. */
      kept_behaviour: z.optional(z.boolean()),
    }),
  ),
});

export type Exchange = z.infer<typeof exchangeSchema>;
export type Head = z.infer<typeof headSchema>;
export type Origin = NonNullable<Head['recorded']>;
/** What a request and a response have in common. */
export type Payload = Pick<Exchange['request'], 'headers' | 'body' | 'body_kind'>;

/** The only headers that are ever stored, or served from a cassette. */
const ALLOWED_HEADERS = { request: ['content-type', 'accept'], response: ['content-type'] };

export function allowedHeaders(side: 'request' | 'response', all: Payload['headers'] = []): [string, string][] {
  return all
    .map(([name, value]): [string, string] => [name.toLowerCase(), value])
    .filter(([name]) => ALLOWED_HEADERS[side].includes(name));
}

export const PRIVACY_NOTICE =
  'Keys are masked, but a cassette still holds your code and prompts. Read it before you share it.';
