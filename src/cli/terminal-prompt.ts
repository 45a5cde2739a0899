import { openSync } from 'node:fs';
import { createInterface, type Interface } from 'node:readline';
import { ReadStream, WriteStream } from 'node:tty';
import { describeAction } from '../core/action';
import { describeAnswer } from '../core/answer';
import { makeVisible, onOneLine, plural } from '../core/text';
import type { WaitingRequest } from '../host/approval-queue';
import type { Host } from '../host/host';
import { explainVerdict, logLine } from '../governor/person-text';
import { debug } from '../storage/debug-log';

export interface Terminal {
  input: ReadStream;
  output: WriteStream;
}

/** Never stdin or stdout, which another program may be holding. */
export function openControllingTerminal(): Terminal | undefined {
  const [input, output] = process.platform === 'win32' ? ['//./CONIN$', '//./CONOUT$'] : ['/dev/tty', '/dev/tty'];
  try {
    return { input: new ReadStream(openSync(input, 'r')), output: new WriteStream(openSync(output, 'w')) };
  } catch (error) {
    debug('There is no terminal to ask in', error);
    return undefined;
  }
}

/** A line that arrives sooner than this after a question was typed for the one before. */
const READING_TIME_MS = 300;

/** Shows the approval queue's requests in a terminal, one at a time. */
export class TerminalPrompt {
  /** Settles when the terminal ends, as on Ctrl+D. */
  readonly closed: Promise<void>;
  readonly #lines: Interface;
  #shown: { request: WaitingRequest; replacedAt: number } | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly host: Host,
  ) {
    this.#lines = createInterface({ input: terminal.input }).on('line', (line) => this.#read(line.trim()));
    this.closed = new Promise((resolve) => {
      const onError = (error: Error): void => {
        debug('The terminal failed', error);
        resolve();
      };
      this.#lines.once('close', resolve).on('error', onError);
      terminal.output.on('error', onError);
    });
    host.approvals.on('asked', () => this.#showNext(-Infinity));
    host.approvals.on('settled', (request, answer) => {
      if (request !== this.#shown?.request) return;
      this.#shown = undefined;
      const hint = answer.kind === 'unanswered' ? ' Further questions are refused until you press Enter.' : '';
      this.#write(`\nThe request was ${describeAnswer(answer)}.${hint}\n`);
      this.#showNext(performance.now());
    });
    this.#welcomeBack();
  }

  close(): void {
    this.#lines.close();
    this.terminal.input.destroy();
    this.terminal.output.destroy();
  }

  #showNext(replacedAt: number): void {
    const [request] = this.host.approvals.waiting;
    if (this.#shown || !request) return;
    this.#shown = { request, replacedAt };
    const { call, verdict, isRepeat } = request;
    const command = makeVisible(describeAction(call.action)).replace(/^/gm, '  │ ');
    const again = isRepeat ? 'More is at stake than when you approved this.\n' : '';
    this.#write(
      `\n\x07${again}${call.agent}, in ${onOneLine(call.cwd)}, wants to run:\n${command}\n${explainVerdict(verdict)}\n`,
    );
    this.#ask(request);
  }

  #ask({ code, canRemember }: WaitingRequest): void {
    const remember = canRemember ? ', "always" to allow it for this session' : '';
    const approve = code ? `Type ${code} to let it run once` : `Type "yes" to let it run once${remember}`;
    this.#write(`${approve}, or "no" and an optional note for the agent: `);
  }

  #read(line: string): void {
    this.#welcomeBack();
    if (!this.#shown) return;
    const { request, replacedAt } = this.#shown;
    const declined = /^no?\b[\s,.:]*(.*)/i.exec(line);
    if (line === '' || (!request.code && performance.now() - replacedAt < READING_TIME_MS)) return this.#ask(request);
    if (declined) return this.host.approvals.decline(request, declined[1]);
    if (request.code) {
      const outcome = this.host.approvals.typeCode(request, line);
      if (outcome.kind !== 'Challenge') return;
      this.#write(`That is not the code. ${plural(outcome.triesLeft, 'try', 'tries')} left.\n`);
    } else if (/^(?:y|yes|always)$/i.test(line)) {
      return this.host.approvals.confirm(request, { remember: line.toLowerCase() === 'always' });
    }
    this.#ask(request);
  }

  #welcomeBack(): void {
    const missed = this.host.personIsActive();
    if (missed.length > 0) this.#write(`Refused while you were away:\n${missed.map(logLine).join('\n')}\n`);
  }

  #write(text: string): void {
    this.terminal.output.write(text);
  }
}
