import { BACKGROUND_HOST } from '../install/launcher-protocol';
import { COURIER, DATABASE_COPIER } from '../storage/bundles';

async function main([command, ...rest]: string[]): Promise<void> {
  // The hook runs on every tool call, so it loads no argument parser. It also must never exit 2.
  if (command === 'hook' && rest[0] !== '--help' && rest[0] !== '-h') {
    const { runHook } = await import('../hooks/run');
    return runHook(rest[0] ?? '');
  }
  // The editor's executable needs it to act as Node, but the programs that Belay starts must not inherit it.
  delete process.env.ELECTRON_RUN_AS_NODE;
  if (command === COURIER) {
    await (await import('../governor/notify/courier')).runCourier();
    process.exit();
  }
  if (command === DATABASE_COPIER) {
    const [{ runCopy }, { buffer }] = await Promise.all([
      import('../workspace/databases/background'),
      import('node:stream/consumers'),
    ]);
    await runCopy(await buffer(process.stdin), async (context) => {
      const [{ Governor }, { findHome }] = await Promise.all([
        import('../governor/governor'),
        import('../storage/home'),
      ]);
      const governor = new Governor({ ...findHome(), folder: context.places.belayHome });
      await governor.tellLateLosses(context).finally(() => governor.close());
    });
    process.exit();
  }
  if (command === BACKGROUND_HOST) {
    const [{ runBackgroundHost }, { findHome }, { debug }] = await Promise.all([
      import('../hooks/background-host'),
      import('../storage/home'),
      import('../storage/debug-log'),
    ]);
    await runBackgroundHost(findHome(), __filename).catch((error: unknown) =>
      debug('The background host failed', error),
    );
    process.exit();
  }
  const { runCommandLine } = await import('./program');
  return runCommandLine(process.argv);
}

void main(process.argv.slice(2));
