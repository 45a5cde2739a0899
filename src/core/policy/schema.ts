import * as z from 'zod';
import { SHELLS } from '../action';
import { TRUST_PROFILES } from '../arbiter/trust';
import { CATEGORIES } from '../category';
import { RULES } from '../rules/catalogue';
import { STANCES } from '../rules/rule';
import { POLICY_VERSION } from './policy';

const share = z.number().min(0).max(1);
const names = z.array(z.string().min(1));
const stance = z
  .enum(STANCES)
  .describe('observe: log only. advise: tell the model. confirm: one click. code: a typed code. deny: refuse.');

const example = z.union([z.string(), z.strictObject({ command: z.string(), shell: z.enum(SHELLS) })]);

const customRule = z.strictObject({
  id: z
    .string()
    .regex(/^[a-z0-9]+(?:-[a-z0-9]+)*$/, 'An id is lower-case words joined by hyphens')
    .brand<'CustomRuleId'>(),
  stance,
  program: z.string().min(1).describe("A glob for the program's name, without its folder."),
  args: names.default([]).describe('Globs that must each match some argument, in any order.'),
  unless: names.default([]).describe('Globs of which no argument may match.'),
  reason: z.string().min(1).describe('One sentence of fact, for you and for the model.'),
  remedy: z.string().default('The person can run it themselves.').describe('What would work instead.'),
  examples: z
    .strictObject({ match: z.array(example).min(1), noMatch: z.array(example).default([]) })
    .describe('Checked whenever the policy loads.'),
});

const domain = z.strictObject({
  categories: z.array(z.enum(CATEGORIES)).default([...CATEGORIES]),
  prefixes: names
    .default([])
    .describe('Folders: absolute, under ~, or relative to the workspace. None means anywhere.'),
  trustFloor: share.default(0).describe('Trust below this adds the shortfall to the trust penalty.'),
});

const disposable = z.strictObject({
  paths: names.default([]),
  composeProjects: names.default([]),
  databases: names.default([]),
  hosts: names.default([]),
});

const notify = z
  .strictObject({
    command: z
      .array(z.string())
      .refine(([program]) => Boolean(program), 'A command is a list that begins with a program')
      .optional()
      .describe('A program and its arguments. It gets each event as JSON on its standard input.'),
    url: z
      .url({ protocol: /^https?$/, error: 'Expected an http or https address' })
      .optional()
      .describe('Each event is posted here.'),
    format: z.enum(['json', 'ntfy']).optional().describe('What the address takes. The default is json.'),
    desktop: z.boolean().optional().describe('Set this to false for no desktop notifications.'),
  })
  .refine(({ url, format }) => url !== undefined || format === undefined, 'A format needs a url');

export const policyFileSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(POLICY_VERSION).optional().describe('The format of this file.'),
  profile: z
    .enum(TRUST_PROFILES)
    .optional()
    .describe(
      'balanced: agents start trusted with ordinary work. strict: they start from zero and earn each category.',
    ),
  throttle: z
    .strictObject({ perMinute: z.int().min(1) })
    .optional()
    .describe('At L3, past this many calls a minute that are not reads, each waits up to two seconds.'),
  rules: z
    .object(Object.fromEntries(RULES.map(({ id, reason }) => [id, stance.optional().describe(reason)])))
    .catchall(stance)
    .optional()
    .describe("A stance for any rule, by the rule's id."),
  customRules: z.array(customRule).optional().describe('Rules of your own.'),
  protectedPaths: names.optional().describe('Paths or globs that need the code before they are changed or deleted.'),
  protectedBranches: names.optional().describe('Branches or globs that need the code for a lease push or a delete.'),
  repositories: z
    .record(z.string(), z.strictObject({ disposable }))
    .optional()
    .describe('For each repository, by its path: what may be destroyed without a question.'),
  notify: notify.optional().describe('How to reach you when a request waits, or a call is refused, or work is lost.'),
  scope: z
    .strictObject({ current: domain, adjacent: z.array(domain).default([]) })
    .optional()
    .describe('Where agents are meant to work. A call outside it scores a higher risk.'),
  weights: z
    .strictObject({
      delegatorWeight: share,
      trustPenalty: share,
      sensitivity: share,
      domainMismatch: share,
      anomaly: share,
    })
    .refine(
      (weights) => Math.abs(Object.values(weights).reduce((sum, weight) => sum + weight) - 1) <= 0.05 + 1e-9,
      'The weights must add up to 1, give or take 0.05',
    )
    .optional()
    .describe('How much each sub-score counts towards the risk.'),
  bands: z
    .strictObject({ L3: share, L2: share, L1: share, L0: share })
    .refine(({ L3, L2, L1, L0 }) => L3 < L2 && L2 < L1 && L1 < L0, 'The bands must rise from L3 to L0')
    .optional()
    .describe('The risk at which each level begins.'),
  export: z
    .strictObject({ otlp: z.url({ protocol: /^https?$/, error: 'Expected an http:// or https:// address' }) })
    .optional()
    .describe("An OpenTelemetry collector, to which the editor or `belay serve` sends the ledger's entries."),
  backgroundHost: z
    .boolean()
    .optional()
    .describe('With false, a hook never starts a host when no editor is open, so each call starts Node.'),
  snapshots: z
    .strictObject({ maxMegabytes: z.number().positive().optional(), maxDays: z.number().positive().optional() })
    .optional()
    .describe(
      'Bounds on the snapshot store. An open loss, and a snapshot for an action that you approved, stay 30 days.',
    ),
  ledger: z
    .strictObject({
      retentionDays: z
        .number()
        .min(1)
        .optional()
        .describe('Entries older than this many days are pruned. The rest can still be verified.'),
      prompts: z.boolean().optional().describe('With false, Belay does not keep the first line of each prompt.'),
    })
    .optional(),
});

export type PolicyFile = z.output<typeof policyFileSchema>;

/** The JSON Schema that gives the editor its completions. */
export function policyJsonSchema(): object {
  const schema = z.toJSONSchema(policyFileSchema, { io: 'input', target: 'draft-7' });
  return { ...schema, title: 'Belay policy', allowComments: true, allowTrailingCommas: true };
}
