import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../core/text';
import type { Endpoint, ToHost, ToPanel } from './protocol';

declare function acquireVsCodeApi(): {
  postMessage(message: ToHost): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const editor = acquireVsCodeApi();

let nextId = 0;

/** Returns a function that stops listening. */
export function listen(listener: (message: ToPanel) => void): () => void {
  const receive = ({ data, origin }: MessageEvent<ToPanel>): void => {
    if (origin === location.origin) listener(data);
  };
  addEventListener('message', receive);
  return () => removeEventListener('message', receive);
}

function ask<Params, Result>({ name }: Endpoint<Params, Result>, params: Params): Promise<Result> {
  const id = nextId++;
  return new Promise((resolve, reject) => {
    const stop = listen((message) => {
      if (message.kind !== 'reply' || message.id !== id) return;
      stop();
      if (message.error === undefined) resolve(message.result as Result);
      else reject(new Error(message.error));
    });
    editor.postMessage({ kind: 'request', id, name, params });
  });
}

/** For a button. The host shows a failure as a notification. */
export function act<Params>(target: Endpoint<Params, void>, params: Params): void {
  ask(target, params).catch(() => undefined);
}

export interface Answered<Result> {
  /** Absent until the first answer. While parameters change, it is the previous answer. */
  value?: Result;
  error?: string;
}

/** The host's answer, asked for again whenever something changes. One request is in flight at a time. */
export function useAnswer<Params, Result>(target: Endpoint<Params, Result>, params: Params): Answered<Result> {
  const [answered, setAnswered] = useState<Answered<Result>>({});
  useEffect(() => {
    let isCurrent = true;
    let isQueued = false;
    let queue = Promise.resolve();
    const load = async (): Promise<void> => {
      isQueued = false;
      const next = await ask(target, params).then(
        (value) => ({ value }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (isCurrent) setAnswered(next);
    };
    const refresh = (): void => {
      if (!isQueued) queue = queue.then(load);
      isQueued = true;
    };
    refresh();
    const stop = listen(({ kind }) => kind === 'changed' && refresh());
    return () => {
      isCurrent = false;
      stop();
    };
  }, [target, JSON.stringify(params)]);
  return answered;
}
