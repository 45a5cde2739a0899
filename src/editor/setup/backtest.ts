import * as vscode from 'vscode';
import { backtest, transcriptsFolder } from '../../backtest/backtest';
import { describeBacktest } from '../../backtest/report';
import type { Context } from '../context';

export async function showBacktest({ governor, text }: Context): Promise<void> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Belay: reading transcripts',
    cancellable: true,
  };
  const cancelled = new AbortController();
  try {
    const result = await vscode.window.withProgress(options, (progress, token) => {
      token.onCancellationRequested(() => cancelled.abort());
      let shown = 0;
      const onProgress = (fraction: number): void => {
        const percent = Math.floor(100 * fraction);
        if (percent > shown) progress.report({ increment: percent - shown, message: `${percent}%` });
        shown = percent;
      };
      return backtest(governor, transcriptsFolder(governor.home), { onProgress, signal: cancelled.signal });
    });
    await text.show('Belay backtest', describeBacktest(result));
  } catch (error) {
    if (!cancelled.signal.aborted) throw error;
  }
}
