import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream, WriteStream } from 'node:tty';
import { markCodeScreen } from '../storage/code-screens';
import { debug } from '../storage/debug-log';

/** The controlling terminal, where codes are shown. Never stdin or stdout, which another program may be holding. */
export class Terminal {
  /** What the person types, until the terminal ends. */
  readonly #lines: AsyncIterator<string, undefined>;
  readonly close: () => void;

  private constructor(
    private readonly input: ReadStream,
    private readonly output: WriteStream,
    belayHome: string,
  ) {
    const unmark = markCodeScreen(belayHome, 'terminal');
    const reader = createInterface({ input });
    this.#lines = reader[Symbol.asyncIterator]();
    const onError = (error: Error): void => {
      debug('The terminal failed', error);
      reader.close();
    };
    reader.on('error', onError);
    output.on('error', onError);
    this.close = () => {
      reader.close();
      input.destroy();
      output.destroy();
      unmark();
    };
  }

  static open(belayHome: string): Terminal | undefined {
    const [input, output] = process.platform === 'win32' ? ['//./CONIN$', '//./CONOUT$'] : ['/dev/tty', '/dev/tty'];
    let streams: [ReadStream, WriteStream];
    try {
      streams = [new ReadStream(openSync(input, 'r')), new WriteStream(openSync(output, 'w'))];
    } catch (error) {
      debug('There is no terminal to ask in', error);
      return undefined;
    }
    return new Terminal(...streams, belayHome);
  }

  write(text: string): void {
    this.output.write(text);
  }

  /** As `read`, without showing what is typed. Nothing after Ctrl+C. */
  async readUnseen(prompt: string): Promise<string | undefined> {
    const { input } = this;
    let onData: (bytes: Buffer) => void = () => undefined;
    // In raw mode the terminal no longer acts on Ctrl+C or Ctrl+D itself.
    const cancelled = new Promise<undefined>((resolve) => {
      onData = (bytes) => (bytes.includes(0x03) || bytes.includes(0x04) ? resolve(undefined) : undefined);
    });
    input.setRawMode(true).on('data', onData);
    this.write(prompt);
    const line = await Promise.race([cancelled, this.read()]);
    input.setRawMode(false).off('data', onData);
    this.write('\n');
    return line;
  }

  /** The next line, trimmed. Nothing once the terminal has ended, as on Ctrl+D. */
  async read(): Promise<string | undefined> {
    const next = await this.#lines.next().catch(() => undefined);
    return next?.value?.trim();
  }
}
