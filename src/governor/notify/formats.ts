import { unescape } from 'node:querystring';
import type { Notify } from '../../core/policy/policy';
import type { WebRequest } from '../../storage/web/request';
import type { Alert } from './alerts';
import { lookOfKind } from './ntfy';

const TEAMS_HOST = /\.(?:logic\.azure\.com|api\.powerplatform\.com|webhook\.office\.com)$/;

/** An alert as a command or a webhook gets it. */
export function eventOf({ kind, title, message, agent, repository, rule }: Alert, now: number): object {
  // Slack and its like show `text`, in which `<!channel>` would call everyone and `<https://…|…>` hide a link.
  const text = `${title}. ${message}`.replace(/<(?=[!@#]|\w+:)/g, '<\u2060');
  return { version: 1, kind, at: new Date(now).toISOString(), agent, repository, rule, title, message, text };
}

/** The request that tells the policy's address of an alert. */
export function postOf(address: string, format: Notify['format'], alert: Alert, now: number): WebRequest {
  const url = new URL(address);
  const headers = takeLogin(url, format);
  const { kind, title, message } = alert;
  if (format === 'ntfy') {
    const { priority, tags } = lookOfKind(kind);
    // In the query, since a header cannot hold every character.
    for (const [name, value] of Object.entries({ title, priority: String(priority), tags: tags.join() }))
      if (!url.searchParams.has(name)) url.searchParams.set(name, value);
    return { url: url.href, headers, body: message };
  }
  const isTeams = format === 'teams' || (format === undefined && TEAMS_HOST.test(url.hostname));
  const body = JSON.stringify({ ...eventOf(alert, now), ...(isTeams ? forTeams(alert) : forDiscord(alert)) });
  return { url: url.href, headers: { ...headers, 'content-type': 'application/json' }, body };
}

/** Moves a user name and password from the address to a header. */
function takeLogin(url: URL, format: Notify['format']): Record<string, string> {
  const [user, password] = [unescape(url.username), unescape(url.password)];
  url.username = url.password = '';
  if (user === '' && password === '') return {};
  if (format === 'ntfy' && password === '' && user.startsWith('tk_')) return { authorization: `Bearer ${user}` };
  return { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}` };
}

function forDiscord({ title, message }: Alert): object {
  return { content: `${title}. ${message}`.replace(/[\\*_~`|[<]/g, '\\$&'), allowed_mentions: { parse: [] } };
}

/** An Adaptive Card. A text run, unlike a text block, is not read as Markdown. */
function forTeams({ title, message }: Alert): object {
  const line = (text: string, weight: string): object => ({
    type: 'RichTextBlock',
    inlines: [{ type: 'TextRun', text, weight }],
  });
  const content = { type: 'AdaptiveCard', version: '1.4', body: [line(title, 'Bolder'), line(message, 'Default')] };
  return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
}
