// Owns the address's fragment. The server sends numbered steps, each of which adds or replaces one
// history entry. Back, Forward and a reload go the other way, as numbered visits.

let latest; // Streamlit's last call of this component
let session;
let [visits, lastStep] = [0, 0];

function pageInAddress() {
  const name = location.pathname.replace(/\/$/, "").split("/").at(-1);
  return latest.data.pages.includes(name) ? name : "";
}

// An entry's state holds the parts of the document that a copied link must not give away.
function reportVisit() {
  const link = location.hash.slice(1) || location.search.slice(1);
  const address = `${link}&${history.state?.rest ?? ""}`;
  latest.setStateValue("visit", { session, number: ++visits, page: pageInAddress(), address });
}

function take({ number, push, link, rest }) {
  // Only Streamlit's own parameters stay in the query. Ours have moved to the fragment.
  const kept = [...new URLSearchParams(location.search)].filter(([key]) => key.startsWith("embed"));
  const url = new URL(location.href);
  Object.assign(url, { search: new URLSearchParams(kept), hash: link });
  history[push ? "pushState" : "replaceState"]({ rest }, "", url);
  lastStep = number;
}

export default function (component) {
  if (!latest) addEventListener("popstate", reportVisit);
  latest = component;
  component.parentElement.dataset.read = "";
  const { data } = component;
  const { dataset } = document.documentElement;
  // After a reload or a restart, the server has drawn the page without knowing the fragment.
  if (data.session !== session) {
    [session, visits, lastStep] = [data.session, data.visits, 0];
    if (location.hash.includes("=")) {
      dataset.opening = "";
      reportVisit();
    }
  }
  // A reply from before the last visit, or for a page that we have left, is late.
  if (data.visits !== visits) return;
  delete dataset.opening;
  if (data.page === pageInAddress()) data.steps.filter((s) => s.number > lastStep).forEach(take);
}
