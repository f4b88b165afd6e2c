const $ = id => document.getElementById(id);
let stream;

// Whatever the agent wrote enters the page here or through textContent, and so never as markup.
function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}

function setStatus(text, running = false) {
  $('status').textContent = text;
  $('start').disabled = running;
  $('cancel').disabled = !running;
}

function describe(event) {
  switch (event.type) {
    case 'tool_started': return `${event.name} ${event.command ?? event.paths.join(' ')}`;
    case 'retry': return `Retrying: ${event.reason}`;
    case 'warning': return `Warning: ${event.message}`;
    default: return event.text;
  }
}

function show({outcome, review, problem, tokens, costUsd}) {
  setStatus([
    {COMPLETED: 'Completed', FAILED: 'Failed', CANCELLED: 'Cancelled', TIMED_OUT: 'Timed out'}[outcome],
    problem?.message,
    problem?.retryAfterSeconds && `try again in ${problem.retryAfterSeconds} s`,
    tokens && `${tokens} tokens`,
    costUsd && `$${costUsd.toFixed(4)}`,
  ].filter(Boolean).join(' · '));
  if (!review) return;
  $('summary').textContent = review.summary;
  for (const {severity, file, line, message} of review.findings) {
    const row = add($('findings'), 'tr', '', severity);
    for (const cell of [severity, `${file}:${line}`, message]) add(row, 'td', cell);
  }
  $('review').hidden = false;
}

// The review's id is in the address, so a reloaded page finds it again.
const reviewUrl = () => `reviews/${encodeURIComponent(location.hash.slice(1))}`;

function follow() {
  stream?.close();
  $('progress').replaceChildren();
  $('findings').replaceChildren();
  $('review').hidden = true;
  if (!location.hash) return setStatus('');
  stream = new EventSource(`${reviewUrl()}/events`);
  stream.onopen = () => setStatus('Reviewing…', true);
  stream.onerror = () =>
    setStatus(stream.readyState === EventSource.CLOSED ? 'This review is no longer kept.' : 'Reconnecting…');
  stream.onmessage = ({data}) => {
    const event = JSON.parse(data);
    add($('progress'), 'li', describe(event), event.type);
  };
  stream.addEventListener('report', ({data}) => {
    stream.close();
    show(JSON.parse(data));
  });
}

async function call(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error((await response.json()).detail ?? `HTTP ${response.status}`);
  return response;
}

const showError = error => setStatus(error.message);

$('order').onsubmit = event => {
  event.preventDefault();
  $('start').disabled = true;
  const body = JSON.stringify({repository: $('repository').value});
  call('reviews', {method: 'POST', headers: {'Content-Type': 'application/json'}, body})
    .then(response => response.json())
    .then(({id}) => { location.hash = id; }, showError);
};
$('cancel').onclick = () => call(reviewUrl(), {method: 'DELETE'}).catch(showError);
onhashchange = follow;

follow();
call('repositories')
  .then(response => response.json())
  .then(names => names.forEach(name => $('repository').add(new Option(name, name))), showError);
