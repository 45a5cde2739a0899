import * as z from 'zod';
import { SHELLS } from '../action';
import { TRUST_PROFILES } from '../arbiter/trust';
import { CATEGORIES } from '../category';
import { ruleById, RULES } from '../rules/catalogue';
import { POSITIONS, TARGETS } from '../rules/pattern';
import { STANCES } from '../rules/rule';
import { POLICY_VERSION } from './policy';

const share = z.number().min(0).max(1);
const names = z.array(z.string().min(1));
const stance = z
  .enum(STANCES)
  .describe('observe: log only. advise: tell the model. confirm: one click. code: a typed code. deny: refuse.');

const example = z.union([z.string(), z.strictObject({ command: z.string(), shell: z.enum(SHELLS) })]);

const SUBJECTS = ['program', 'tool', 'reads', 'changes'] as const;
const glob = z.string().min(1);
const choice = z.union([glob, z.array(glob).min(1)], {
  error: 'Expected a glob, or a list of globs of which any will do',
});

const customRule = z
  .strictObject({
    id: z
      .string()
      .regex(/^[a-z0-9]+(?:-[a-z0-9]+)*$/, 'An id is lower-case words joined by hyphens')
      .brand<'CustomRuleId'>()
      .describe("A new id, or a built-in rule's. That rule then gives the stance, the reason and the remedy."),
    stance: stance.optional(),
    program: choice.optional().describe("A glob for the program's name, without its folder, or a list of them."),
    tool: choice.optional().describe("A glob for a tool's name, such as mcp__tracker__close_*, or a list of them."),
    reads: choice.optional().describe('Paths or globs whose content may not be shown to the model.'),
    changes: choice.optional().describe('Paths or globs that may not be changed or deleted.'),
    words: z
      .array(choice)
      .optional()
      .describe('Globs for operands that follow one another. A list is a choice, and an option may stand anywhere.'),
    position: z
      .enum(POSITIONS)
      .optional()
      .describe(
        'Where the words stand: anywhere, which is the default, at the start, or as the whole of the arguments.',
      ),
    args: z.array(choice).default([]).describe('Globs that must each match some argument, in any order.'),
    unless: names.default([]).describe('Globs of which no argument may match. NAME=value also tries a variable.'),
    target: z
      .enum(TARGETS)
      .optional()
      .describe(
        'What it destroys. database, host and path: what follows the words. resource, machine, project and projectDatabase: what the command stands for. secret: nothing, but it prints a credential.',
      ),
    undoable: z.boolean().optional().describe('Set this if all that it does is to files that Belay saves.'),
    reason: z.string().min(1).optional().describe('One sentence of fact, for you and for the model.'),
    remedy: z.string().optional().describe('What would work instead.'),
    alternative: z
      .string()
      .min(1)
      .optional()
      .describe('A safe way to the same end. The model is told it before you are asked.'),
    examples: z
      .strictObject({ match: z.array(example).min(1), noMatch: z.array(example).default([]) })
      .optional()
      .describe("Commands, or tools' names. They are checked whenever the policy loads."),
  })
  .superRefine((rule, context) => {
    const fault = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', message, path });
    const isBuiltIn = ruleById(rule.id) !== undefined;
    if (SUBJECTS.filter((key) => rule[key]).length !== 1) fault(`A rule needs exactly one of ${SUBJECTS.join(', ')}`);
    if (isBuiltIn && (rule.stance ?? rule.reason ?? rule.remedy) !== undefined)
      fault(`${rule.id} is taken. To add to that rule, leave out the stance, the reason and the remedy`, 'id');
    for (const key of ['stance', 'reason'] as const)
      if (!isBuiltIn && !rule[key]) fault(`A new rule needs a ${key}`, key);
    for (const key of ['words', 'position'] as const)
      if (!rule.program && rule[key]) fault('This needs a program', key);
    if (rule.tool && (rule.target ?? 'resource') !== 'resource')
      fault("A tool's target can only be resource", 'target');
    if ((rule.reads ?? rule.changes) && rule.args.length + rule.unless.length > 0)
      fault('A rule for paths takes neither args nor unless');
  })
  // What the editor can check of the above.
  .meta({
    oneOf: SUBJECTS.map((key) => ({ required: [key] })),
    if: { properties: { id: { enum: RULES.map(({ id }) => id) } } },
    else: { required: ['stance', 'reason'] },
    dependencies: { words: ['program'], position: ['program'] },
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

const databases = z
  .union(
    [
      z.literal(false),
      z.strictObject({
        add: z
          .array(
            z
              .string()
              .regex(
                /^(?:postgres(?:ql)?|mysql|mariadb):\/\/.*\/[^/]/,
                'Expected a postgres:// or mysql:// URL that names a database',
              ),
          )
          .default([])
          .describe('URLs of databases on this machine that no env or compose file names.'),
        exclude: names.default([]).describe("Names or globs of databases, or of SQLite files' paths in the workspace."),
        waitSeconds: z
          .number()
          .min(0.5)
          .max(10)
          .optional()
          .describe('The longest that a call waits for databases. What takes longer goes on in the background.'),
      }),
    ],
    { error: 'Expected false, or `add` with postgres:// or mysql:// URLs and `exclude` with names' },
  )
  .optional()
  .describe('Which databases Belay copies around calls. With false, it contacts none.');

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
    format: z
      .enum(['json', 'ntfy', 'teams'])
      .optional()
      .describe('What the address takes. The default is json, which suits Slack and Discord too.'),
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
    .record(z.string(), z.strictObject({ disposable: disposable.prefault({}), databases }))
    .optional()
    .describe('For each repository, by its path: what may be destroyed without a question, and its databases.'),
  databases,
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
