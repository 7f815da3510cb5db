// Each form that changes something, put through all of `habits.js`.
import { testForm } from "./habits.js";
import { api, flood, shorthop } from "./instance.js";

const asOperator = async (...words) => JSON.parse(await shorthop(...words, "--json"));

/** A link whose ending and host are `name`. */
function link(name, key, labels = {}) {
  return api("POST", "/links", { url: `${name}.example`, alias: name, ...labels }, key);
}

async function reported(name) {
  await link(name);
  await api("POST", "/reports", { short_url: name });
}

async function changes(name, action) {
  const { history } = await asOperator("links", "show", name);
  return history.filter((event) => event.action === action).length;
}

async function openReports(name) {
  return (await asOperator("reports", "list")).find((it) => it.link.code === name)?.count ?? 0;
}

async function rules(kind, name) {
  return (await asOperator(kind, "list")).filter((it) => it.subject === `${name}.example`).length;
}

async function ownedLinks(search) {
  return (await asOperator("links", "list", "--search", search)).filter((it) => it.owner).length;
}

testForm("shortening", "free", async (name) => ({
  path: "/",
  typed: { "Long URL": `${name}.example`, Expires: "2099-01-31T18:00", Title: "Spring" },
  button: "Shorten",
  says: "Your short link",
  saysAgain: "Your short link, made earlier",
  count: () => ownedLinks(name),
}));

testForm("shortening a list", "free", async (name) => ({
  path: "/bulk",
  typed: { "Long URLs": `${name}.example\nnot a URL` },
  button: "Shorten all",
  says: "Shortened 1 of 2",
  saysAgain: "Shortened 1 of 2",
  count: () => ownedLinks(name),
}));

testForm("tagging ticked links", "free", async (name, key) => {
  await link(name, key);
  return {
    path: "/links",
    typed: { "Tag to add": "Spring" },
    ticked: [`Tick /${name}`],
    button: "Add tag",
    says: "Tagged 1 link.",
    saysAgain: "Tagged 0 links. 1 needed no change.",
    count: () => changes(name, "relabelled"),
  };
});

testForm("reporting", null, async (name) => {
  await link(name);
  return {
    path: "/report",
    typed: { "Short link": name, "What is wrong": "It asks for a password." },
    button: "Send report",
    says: "Thank you. We have your report.",
    saysAgain: "Thank you. We have your report.",
    count: () => openReports(name),
    countOfTwoTabs: 2,
  };
});

testForm("editing", "free", async (name, key) => {
  await link(name, key);
  return {
    path: `/links/${name}`,
    typed: { Destination: "https://example.com/moved" },
    button: "Save changes",
    says: "Your changes were saved.",
    saysAgain: "There was nothing to save: the link is already so.",
    count: () => changes(name, "edited"),
  };
});

testForm("deleting", "free", async (name, key) => {
  await link(name, key);
  return {
    path: `/links/${name}/delete`,
    button: "Delete link",
    says: `Deleted /${name}.`,
    saysAgain: `Deleted /${name}.`,
    count: () => changes(name, "held"),
  };
});

testForm("renaming a tag", "free", async (name, key) => {
  await link(name, key, { tags: [name] });
  return {
    path: `/account/tag?tag=${name}`,
    typed: { "New name": "Renamed" },
    button: "Rename tag",
    says: "The tag was renamed.",
    saysAgain: "That tag has already been renamed or removed. These are your tags now.",
    count: async () => Number((await asOperator("links", "show", name)).tags[0] === "Renamed"),
  };
});

testForm("dismissing", "admin", async (name) => {
  await reported(name);
  return {
    path: "/admin/reports",
    row: name,
    button: "Dismiss",
    says: "Dismissed 1 report.",
    saysAgain: "Nothing changed: that was already dismissed.",
    count: async () => 1 - (await openReports(name)),
  };
});

testForm("disabling several", "admin", async (name) => {
  await Promise.all([name, `${name}b`].map(reported));
  return {
    path: "/admin/reports",
    ticked: [new RegExp(`Tick /${name}$`), `Tick /${name}b`],
    button: "Disable ticked",
    says: "Disabled 2 links.",
    saysAgain: "Nothing changed: that was already disabled.",
    count: () => changes(name, "held"),
  };
});

testForm("blocking", "admin", async (name) => {
  await link(name);
  return {
    path: `/admin/block?subject=${name}.example`,
    button: "Block it",
    says: `Blocked ${name}.example, which disabled 1 link.`,
    saysAgain: "Nothing changed: that was already blocked.",
    count: () => rules("block", name),
  };
});

testForm("removing a block", "admin", async (name) => {
  await link(name);
  await shorthop("block", "add", `${name}.example`);
  return {
    path: "/admin/rules",
    row: name,
    button: "Remove",
    says: `Unblocked ${name}.example, which restored 1 link.`,
    saysAgain: "Nothing changed: that rule was already removed.",
    count: async () => 1 - (await rules("block", name)),
  };
});

testForm("holding a wave", "admin", async (name) => {
  await flood([`${name}.example`]);
  const wave = async () =>
    (await asOperator("waves", "list")).find((it) => it.domain.startsWith(name));
  return {
    path: "/admin",
    row: name,
    button: "Hold",
    says: `Held ${name}.example, with 100 links.`,
    saysAgain: "Nothing changed: that was already held.",
    count: async () => Number((await wave()).held),
  };
});

testForm("writing a note", "admin", async (name) => {
  await link(name);
  return {
    path: `/admin/links/${name}`,
    typed: { Note: "The bank wrote in." },
    button: "Add note",
    says: "The note was added.",
    saysAgain: "The note was added.",
    count: () => changes(name, "noted"),
    countOfTwoTabs: 2,
  };
});

testForm("erasing", "admin", async (name) => {
  await link(name);
  return {
    path: `/admin/links/${name}/erase`,
    button: "Erase for good",
    says: `Erased /${name}.`,
    saysAgain: "Nothing changed: that was already erased.",
    count: () => changes(name, "held"),
  };
});

const accounts = async (name) =>
  (await asOperator("keys", "list")).filter((it) => it.name === name);

testForm("issuing a key", "admin", async (name) => ({
  path: "/admin/accounts",
  typed: { "Name of a new account": name },
  button: "Issue key",
  says: "The account was made.",
  saysAgain: `An account named "${name}" exists; rotate gives it a new key.`,
  count: async () => (await accounts(name)).length,
}));

testForm("suspending", "admin", async (name) => {
  await link(name, await shorthop("keys", "create", "--name", name));
  return {
    path: `/admin/account?name=${name}`,
    button: "Suspend",
    says: "Suspended it, with 1 link.",
    saysAgain: "Nothing changed: it was already suspended.",
    count: () => changes(name, "held"),
  };
});

const domains = async (name) =>
  (await asOperator("domains", "list")).filter((it) => it.host === `${name}.example`);

testForm("adding a domain", "admin", async (name) => ({
  path: "/admin/domains",
  typed: { "New short domain": `${name}.example`, "Home page": "example.com" },
  button: "Add domain",
  says: `Added ${name}.example. Point its DNS at this service.`,
  saysAgain: `${name}.example has been added already.`,
  count: async () => (await domains(name)).length,
}));

const team = async (kind, key) => (await api("GET", `/account/${kind}`, undefined, key))[kind];

/** One that outlasts the main key, which `habits.js` replaces. */
async function managerOf(key) {
  const scopes = ["read", "create", "edit", "manage"];
  return (await api("POST", "/account/keys", { name: "manager", scopes }, key)).key;
}

testForm("making a key", "free", async (name, key) => {
  const manager = await managerOf(key);
  return {
    path: "/account/keys",
    typed: { "What a new key is for": name },
    ticked: ["make links"],
    button: "Make key",
    says: "The key was made.",
    saysAgain: "The key was made.",
    count: async () => (await team("keys", manager)).filter((it) => it.name === name).length,
    countOfTwoTabs: 2,
  };
});

testForm("inviting", "free", async (name, key) => {
  const [manager, email] = [await managerOf(key), `${name}@example.org`];
  return {
    path: "/account/members",
    typed: { "Email of a new member": email },
    button: "Invite",
    says: `${email} is invited. Nothing was sent: pass the invitation on.`,
    saysAgain: "They are a member already, or invited. Below you can give them a new invitation.",
    count: async () => (await team("members", manager)).filter((it) => it.email === email).length,
  };
});
