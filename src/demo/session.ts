import { execFile, execSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gitEnvironment, writeFile } from './repository';

export type DemoStep = { command: string } | { file: string; content: string };
export type Result = { ran: true; output: string; notice?: string } | { ran: false; reason: string };

interface HookReply {
  hookSpecificOutput?: { permissionDecision?: string; permissionDecisionReason?: string; additionalContext?: string };
}

const HOST_WAIT_MS = 60_000;

/** An agent session that calls Belay's real hook exactly as Claude Code does, under the name "demo". */
export class DemoSession {
  readonly #id = randomUUID();

  constructor(
    private readonly cli: string,
    private readonly folder: string,
  ) {}

  /** An editor opens its terminal before its extensions are up. With no host in time, the demo shows the refusal. */
  async waitForHost(): Promise<void> {
    const deadline = Date.now() + HOST_WAIT_MS;
    while (Date.now() < deadline) {
      const { hosts } = JSON.parse(await this.#belay(['status', '--json'])) as { hosts: unknown[] };
      if (hosts.length > 0) return;
      await sleep(500);
    }
  }

  async begin(): Promise<void> {
    await this.#hook('SessionStart', { source: 'startup' });
  }

  async prompt(prompt: string): Promise<void> {
    await this.#hook('UserPromptSubmit', { prompt });
  }

  async endTurn(): Promise<void> {
    await this.#hook('Stop', {});
  }

  /** Takes back this session's latest turn, and gives what the command said. Nothing if the person has done so. */
  async rewind(): Promise<string | undefined> {
    const { sessions } = JSON.parse(await this.#belay(['report', '--json'])) as {
      sessions: { id: string; turns: { id: string; rewound: boolean }[] }[];
    };
    const turn = sessions.find(({ id }) => id === this.#id)?.turns.at(-1);
    return turn && !turn.rewound ? this.#belay(['rewind', turn.id, '--yes']) : undefined;
  }

  /** Runs the step unless the hook refuses it. If the hook itself fails, this throws and nothing runs. */
  async attempt(step: DemoStep): Promise<Result> {
    const tool =
      'command' in step
        ? { tool_name: 'Bash', tool_input: step }
        : { tool_name: 'Write', tool_input: { file_path: join(this.folder, step.file), content: step.content } };
    const call = { ...tool, tool_use_id: randomUUID() };
    const { hookSpecificOutput: reply } = await this.#hook('PreToolUse', call);
    if (reply?.permissionDecision === 'deny') return { ran: false, reason: reply.permissionDecisionReason ?? '' };
    const output = this.#run(step);
    const after = await this.#hook('PostToolUse', { ...call, tool_response: { stdout: output } });
    return { ran: true, output, notice: after.hookSpecificOutput?.additionalContext };
  }

  #run(step: DemoStep): string {
    if ('command' in step) {
      // The machine need not have Node on its PATH.
      const command = step.command.replace(/^node /, () => `"${process.execPath}" `);
      return execSync(command, { cwd: this.folder, env: gitEnvironment(), encoding: 'utf8' });
    }
    writeFile(this.folder, step.file, step.content);
    return '';
  }

  async #hook(event: string, fields: object): Promise<HookReply> {
    const payload = { hook_event_name: event, session_id: this.#id, cwd: this.folder, ...fields };
    const reply = await this.#belay(['hook', 'demo'], JSON.stringify(payload));
    return reply === '' ? {} : (JSON.parse(reply) as HookReply);
  }

  async #belay(args: string[], input?: string): Promise<string> {
    const running = promisify(execFile)(process.execPath, [this.cli, ...args], {
      cwd: this.folder,
      env: gitEnvironment(),
    });
    running.child.stdin?.end(input);
    return (await running).stdout;
  }
}
