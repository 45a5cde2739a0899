import '@vscode/codicons/dist/codicon.css';
import './base.css';
import { render } from 'preact';
import { App } from './app';
import { editor, listen } from './host';

const stop = listen((message) => {
  if (message.kind !== 'start') return;
  stop();
  render(<App {...message} />, document.body);
});
editor.postMessage({ kind: 'ready' });
