// Keeps a page up to date by asking for it again. The page is whole without this.
const live = document.getElementById("live");
const stale = document.getElementById("stale");
const main = document.querySelector("main");
let drawn = main.innerHTML;

async function refresh() {
	const answer = await fetch(location.href, { redirect: "error" });
	if (!answer.ok) throw new Error(answer.statusText);
	const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
	const next = fresh.querySelector("main");
	if (next.innerHTML === drawn || !getSelection().isCollapsed) return;
	drawn = next.innerHTML;

	// The reader keeps their place: what they opened, and where the keyboard is.
	const open = [...main.querySelectorAll("details")].map((d) => d.open);
	const focus = [...main.querySelectorAll("a, summary")].indexOf(document.activeElement);
	main.replaceChildren(...next.childNodes);
	main.querySelectorAll("details").forEach((d, i) => (d.open = open[i] ?? d.open));
	main.querySelectorAll("a, summary")[focus]?.focus({ preventScroll: true });
	document.getElementById("foot").textContent = fresh.getElementById("foot").textContent;
	live.checked = next.hasAttribute("data-live");
}

async function tick() {
	try {
		if (live.checked && !document.hidden) await refresh();
		stale.textContent = "";
	} catch {
		stale.textContent = "ork does not answer, so this page may be out of date.";
	}
	setTimeout(tick, 2000);
}

live.parentElement.hidden = false;
setTimeout(tick, 2000);
