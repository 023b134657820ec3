// Enhances pages that already work without it: feedback in place, posts marked as seen, the way back, and keys.

/** How long a post must stay on screen to count as seen without being scrolled past. */
const DWELL_MS = 2000;
/** Short, so that a refresh soon after reading already leaves those posts out. */
const SEEN_BATCH_MS = 300;
const TOAST_MS = 4000;

/** @type {Record<string, string | undefined>} */
const CONFIRMATIONS = {
  more: "You will see more like this.",
  less: "You will see less like this. Press Less again to undo.",
};
/** @type {Record<string, string | undefined>} */
const POST_KEYS = {
  l: '[data-verb="like"]',
  r: '[data-verb="repost"]',
  b: '[data-verb="bookmark"]',
  m: '[data-verb="more"]',
  x: '[data-verb="less"]',
  w: ".why > summary",
  c: ".warning > summary",
  o: ":scope > .byline a.age",
};

const posts = [...document.querySelectorAll("article")];
let toastTimer = 0;

/** @param {string} message */
function announce(message) {
  const toast = document.querySelector(".toast");
  toast?.replaceChildren(message);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => toast?.replaceChildren(), TOAST_MS);
}

/**
 * Sends a form's fields, and resolves to what went wrong, if anything did.
 * @param {string} path
 * @param {string[][]} fields
 * @returns {Promise<string | undefined>}
 */
async function send(path, fields) {
  const body = new URLSearchParams(fields);
  try {
    const reply = await fetch(path, { method: "POST", body, headers: { Prefer: "return=minimal" }, keepalive: true });
    if (reply.status === 204) return undefined;
    if (reply.status === 401) return "You are signed out. Reload the page to sign in again.";
    const problem = await reply.json().catch(() => ({ detail: "reload the page and try again" }));
    return `Not saved: ${problem.detail}.`;
  } catch {
    return "Ebbtide cannot be reached, so that was not saved.";
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {boolean} pressed
 */
function press(button, pressed) {
  if (button.ariaPressed === String(pressed)) return;
  const verb = button.dataset.verb ?? "";
  button.ariaPressed = String(pressed);
  button.name = pressed ? "undo" : "do";
  const count = button.querySelector(".count");
  count?.replaceChildren(String(Math.max(0, Number(count.textContent) + (pressed ? 1 : -1)) || ""));
  if (verb === "less") button.closest("article")?.classList.toggle("disliked", pressed);
}

/** @param {SubmitEvent} event */
async function giveFeedback(event) {
  const button = event.submitter;
  if (!(button instanceof HTMLButtonElement) || !button.dataset.verb) return;
  event.preventDefault();
  if (button.ariaBusy) return;
  const pressing = button.name === "do";
  button.ariaBusy = "true";
  const problem = await send("/feedback", [
    ["post", button.closest("article")?.dataset.post ?? ""],
    [button.name, button.value],
  ]);
  button.ariaBusy = null;
  if (problem) return announce(problem);
  press(button, pressing);
  const opposite = button.form?.querySelector(`[data-verb="${button.dataset.opposite}"]`);
  if (pressing && opposite instanceof HTMLButtonElement) press(opposite, false);
  announce((pressing && CONFIRMATIONS[button.value]) || "");
}

/** A post is seen once it has been on screen and is scrolled past, or has stayed there for a while. */
function watchSeen() {
  /** @type {Map<Element, number>} The posts on screen, with their timers. */
  const shown = new Map();
  /** @type {string[][]} */
  const unsent = [];
  const flush = () => unsent.length > 0 && send("/seen", unsent.splice(0));

  /** @param {Element} post */
  function markSeen(post) {
    observer.unobserve(post);
    clearTimeout(shown.get(post));
    shown.delete(post);
    if (unsent.push(["post", post.getAttribute("data-post") ?? ""]) === 1) setTimeout(flush, SEEN_BATCH_MS);
  }

  /** @param {IntersectionObserverEntry} entry */
  function track({ target, isIntersecting, boundingClientRect }) {
    if (isIntersecting) {
      shown.set(target, window.setTimeout(() => markSeen(target), DWELL_MS));
    } else if (shown.has(target) && boundingClientRect.top < 0) {
      markSeen(target);
    } else {
      clearTimeout(shown.get(target));
      shown.delete(target);
    }
  }

  // A post that only peeps in at the bottom has not been read.
  const observer = new IntersectionObserver((entries) => entries.forEach(track), { rootMargin: "0px 0px -20% 0px" });
  posts.forEach((post) => observer.observe(post));
  document.querySelector("[rel=next]")?.addEventListener("click", () => [...shown.keys()].forEach(markSeen));
  addEventListener("pagehide", flush);
}

/**
 * While the reader is away, this page's address names its posts, so that Back shows the same ones in the same order.
 * Otherwise it does not, so that a refresh brings new ones.
 * @param {string} trail
 */
function keepPlace(trail) {
  /** @param {boolean} leaving */
  function markAddress(leaving) {
    const address = new URL(location.href);
    address.searchParams.delete("back");
    if (leaving) address.searchParams.set("back", trail);
    history.replaceState(null, "", address);
  }

  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a:not([href^='#'])");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) markAddress(true);
  });
  document.addEventListener("submit", (event) => event.defaultPrevented || markAddress(true));
  addEventListener("pageshow", () => markAddress(false));
}

/** @param {1 | -1} step */
function moveFocus(step) {
  const current = posts.findIndex((post) => post.contains(document.activeElement));
  const post = current < 0 ? posts.find((post) => post.getBoundingClientRect().top >= 0) : posts[current + step];
  post?.focus({ preventScroll: true });
  post?.scrollIntoView({ block: "center" });
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(target instanceof Element) || target.matches("input, select, textarea")) return;
  if (key === "j" || key === "k") return moveFocus(key === "j" ? 1 : -1);
  const inPost = POST_KEYS[key];
  const control = inPost
    ? target.closest("article")?.querySelector(inPost)
    : document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLElement && !event.repeat) control.click();
}

document.addEventListener("submit", giveFeedback);
document.addEventListener("keydown", handleKey);
if (document.querySelector("[data-record-seen]")) watchSeen();
const trail = document.querySelector("[data-trail]")?.getAttribute("data-trail");
if (trail) keepPlace(trail);
