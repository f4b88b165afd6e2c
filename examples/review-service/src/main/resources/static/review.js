const POLL_MS = 1000;
const ENDED_SHOWN = 4;
const OUTCOMES = {COMPLETED: 'Completed', FAILED: 'Failed', CANCELLED: 'Cancelled', TIMED_OUT: 'Timed out'};
const $ = id => document.getElementById(id);

// The page's state. Whatever changes it calls render().
let repositories;     // Undefined until the service has answered.
let reviews = [];
let trouble = '';     // Why the latest poll failed.
let starting = false;
let shown;            // The review whose id is in the address.

// Whatever the agent wrote enters the page here or through setText, and so never as markup.
function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}

// Writing the same text again would drop a selection, and make a screen reader repeat it.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A button with the attribute "disabled" would lose the keyboard's focus.
function setButton(button, text, busy) {
  setText(button, text);
  button.ariaDisabled = busy;
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error('The service does not answer');
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.detail ?? `The service answered with status ${response.status}`);
  return body;
}

function describe(event) {
  switch (event.type) {
    case 'tool_started': {
      const pattern = event.kind === 'SEARCH' && event.input?.pattern;
      const target = [pattern && `"${pattern}"`, event.paths.join(', ')].filter(Boolean).join(' in ');
      return `${event.name} ${event.command ?? target}`;
    }
    case 'retry': return `Retrying: ${event.reason}`;
    case 'warning': return `Warning: ${event.message}`;
    default: return event.text;
  }
}

function verdict({outcome, cancelledBy, problem, tokens, costUsd}) {
  return [
    cancelledBy === 'SHUTDOWN' ? 'Cancelled because the service was stopped' : OUTCOMES[outcome],
    problem?.message,
    problem?.retryAfterSeconds && `try again in ${problem.retryAfterSeconds} s`,
    tokens && `${tokens.toLocaleString('en')} tokens`,
    costUsd && `$${costUsd.toFixed(4)}`,
  ].filter(Boolean).join(' · ');
}

function status() {
  if (shown.report) return verdict(shown.report);
  if (shown.gone) return 'The service no longer has this review. It keeps only the latest, and none over a restart.';
  if (shown.broken) return 'Interrupted: the connection to the service was lost.';
  if (!shown.running) return 'Loading…';
  return shown.cancelling ? 'Cancelling…' : 'Reviewing…';
}

const alreadyReviewing = () => Boolean(shown?.running) && shown.repository === $('repository').value;

function render() {
  setText($('trouble'), trouble);
  $('no-repositories').hidden = repositories?.length !== 0;
  $('order').hidden = !repositories?.length;
  setButton($('start'), starting ? 'Starting…' : alreadyReviewing() ? 'Reviewing…' : 'Review', starting || alreadyReviewing());
  renderList();

  $('review').hidden = !shown;
  const title = shown?.repository ? `Review of ${shown.repository}` : 'Code review';
  document.title = title;
  if (!shown) return;
  setText($('title'), shown.repository ? title : 'Review');
  setText($('status'), status());
  setText($('cancel-error'), shown.running ? shown.cancelError : '');
  setButton($('cancel'), shown.cancelling ? 'Cancelling…' : 'Cancel', shown.cancelling);
  if (!shown.running && document.activeElement === $('cancel')) $('title').focus();
  $('cancel').hidden = !shown.running;
  $('result').hidden = !shown.report?.review;
  $('steps').hidden = shown.seen === 0;
}

// Links are updated in place, so that the one with the focus keeps it.
function renderList() {
  const ended = reviews.filter(review => review.outcome).slice(-ENDED_SHOWN);
  const listed = reviews.filter(review => !review.outcome || ended.includes(review));
  for (const item of [...$('reviews').children]) {
    if (!listed.some(({id}) => item.id === `link-${id}`)) item.remove();
  }
  for (const {id, repository, started, outcome: polled} of listed) {
    const item = $(`link-${id}`) ?? Object.assign(add($('reviews'), 'li'), {id: `link-${id}`});
    const link = item.firstChild ?? Object.assign(add(item, 'a'), {href: `#${id}`});
    const outcome = polled ?? (id === shown?.id ? shown.report?.outcome : undefined);
    const state = OUTCOMES[outcome] ?? (trouble ? 'Unknown' : 'Running');
    const time = new Date(started).toLocaleTimeString([], {timeStyle: 'short'});
    setText(link, `${repository} · ${time} · ${state}`);
    link.className = state.toLowerCase();
    link.ariaCurrent = id === shown?.id;
  }
}

function addFindings({summary, findings}) {
  setText($('summary'), summary);
  $('no-findings').hidden = findings.length > 0;
  for (const {severity, file, line, message} of findings) {
    const item = add($('findings'), 'li', '', severity);
    add(item, 'strong', severity);
    item.append(' ');
    const place = add(item, 'code');
    // A long path breaks after a slash.
    for (const part of `${file}:${line}`.split(/(?<=\/)/)) place.append(part, document.createElement('wbr'));
    add(item, 'p', message);
  }
}

// A broken stream is closed, because the browser would retry for ever. The poll opens a new one.
function follow(review) {
  const stream = review.stream = new EventSource(`reviews/${review.id}/events`);
  stream.onerror = () => {
    stream.close();
    review.stream = undefined;
  };
  stream.onmessage = ({data, lastEventId}) => {
    if (Number(lastEventId) <= review.seen) return;
    const event = JSON.parse(data);
    add($('progress'), 'li', describe(event), event.type);
    review.seen = Number(lastEventId);
    render();
  };
  stream.addEventListener('report', ({data}) => {
    stream.close();
    const report = JSON.parse(data);
    if (report.review) addFindings(report.review);
    Object.assign(review, {report, running: false});
    render();
  });
}

function setRepositories(names) {
  if (JSON.stringify(names) === JSON.stringify(repositories)) return;
  const chosen = $('repository').value;
  repositories = names;
  $('repository').replaceChildren(...names.map(name => new Option(name, name, false, name === chosen)));
}

function connect(review) {
  const listed = reviews.find(({id}) => id === review.id);
  Object.assign(review, {gone: !listed, running: Boolean(listed) && !listed.outcome, broken: false});
  if (!listed) return;
  if (!review.repository && repositories?.includes(listed.repository)) $('repository').value = listed.repository;
  review.repository = listed.repository;
  follow(review);
}

// Keeps the lists current, and notices when the service goes and when it comes back.
async function refresh() {
  const review = shown;
  const options = {signal: AbortSignal.timeout(10_000)};
  const [names, list] = await Promise.allSettled([call('repositories', options), call('reviews', options)]);
  // The list may be older than a review that has been started since.
  if (review !== shown) return;
  const failure = list.reason ?? names.reason;
  trouble = failure ? `${failure.message}. This page will update when it is back.` : '';
  if (names.value) setRepositories(names.value);
  if (list.value) reviews = list.value;
  if (review && !review.stream) {
    if (list.value) connect(review);
    else Object.assign(review, {running: false, broken: true});
  }
  render();
}

// The review's id is in the address, so a reloaded page finds it again.
function navigate() {
  shown?.stream?.close();
  const id = location.hash.slice(1);
  shown = id ? {id, seen: 0, cancelling: false, cancelError: ''} : undefined;
  for (const part of ['refusal', 'progress', 'findings']) $(part).replaceChildren();
  render();
  return refresh().finally(() => {
    starting = false;
    render();
  });
}

$('order').onsubmit = async event => {
  event.preventDefault();
  if (starting || alreadyReviewing()) return;
  const repository = $('repository').value;
  starting = true;
  setText($('refusal'), '');
  render();
  try {
    const body = JSON.stringify({repository});
    location.hash = (await call('reviews', {method: 'POST', headers: {'Content-Type': 'application/json'}, body})).id;
  } catch (error) {
    starting = false;
    setText($('refusal'), `The review of ${repository} did not start. ${error.message.replace(/\.$/, '')}.`);
    render();
  }
};

$('cancel').onclick = async () => {
  const review = shown;
  if (review.cancelling) return;
  Object.assign(review, {cancelling: true, cancelError: ''});
  render();
  try {
    await call(`reviews/${review.id}`, {method: 'DELETE'});
  } catch (error) {
    Object.assign(review, {cancelling: false, cancelError: `The review was not cancelled. ${error.message}.`});
    render();
  }
};

$('repository').onchange = render;
onhashchange = navigate;

await navigate();
for (;;) {
  await new Promise(resolve => setTimeout(resolve, POLL_MS));
  await refresh();
}
