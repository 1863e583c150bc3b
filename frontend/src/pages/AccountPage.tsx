import {
  Alert,
  Button,
  Code,
  CopyButton,
  Group,
  Table,
  Text,
  TextInput,
  VisuallyHidden,
} from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type FormEvent, useState } from "react";
import { useAction } from "../api/actions";
import { api, type Schemas, unwrap } from "../api/client";
import { useMe } from "../api/queries";
import { Confirm } from "../ui/Confirm";
import { Ago } from "../ui/Listing";
import { Columns, Page, Panel } from "../ui/Page";
import { EmptyState, ErrorAlert, ErrorState, Loading } from "../ui/states";

const ROLES = {
  viewer: "You can look at everything, and change nothing.",
  editor: "You can design clusters and workloads, and launch runs.",
  admin: "You can do everything, and manage accounts in the admin.",
};

export function AccountPage() {
  const me = useMe();
  const [name, setName] = useState("");
  const [revoking, setRevoking] = useState<Schemas["TokenOut"]>();
  const tokens = useQuery({
    queryKey: ["tokens"],
    queryFn: () => unwrap(api.GET("/api/v1/tokens")),
  });
  const create = useAction(
    {
      mutationFn: () => unwrap(api.POST("/api/v1/tokens", { body: { name: name.trim() } })),
      onSuccess: () => {
        setName("");
        return tokens.refetch();
      },
    },
    name,
  );
  const submit = (event: FormEvent) => {
    event.preventDefault();
    create.mutate();
  };
  const usage = (
    <Panel title="Use a token" hint="From a terminal or a CI job">
      <Code block style={{ whiteSpace: "pre-wrap" }}>
        {`export KUBESIM_TOKEN=…\nkubesim submit -f app/ --wait \\\n  --server ${location.origin}`}
      </Code>
      <Text size="sm" c="dimmed">
        Or send it to the API in the header <Code>Authorization: Bearer …</Code>
      </Text>
    </Panel>
  );
  // The local user signs in with a link, and has no password.
  const changePassword = me && !me.local && (
    <Button component="a" href="/password" variant="default">
      Change password
    </Button>
  );
  return (
    <Page
      title="Account"
      lead={me && `Signed in as ${me.username}. ${ROLES[me.role]}`}
      actions={changePassword}
    >
      <Columns aside={usage}>
        <Panel title="API tokens" hint="A token can do whatever you can, until you revoke it.">
          <Group component="form" onSubmit={submit} align="flex-end" gap="xs">
            <TextInput
              label="What is it for?"
              placeholder="Nightly capacity check"
              w={320}
              maw="100%"
              value={name}
              onChange={({ currentTarget }) => setName(currentTarget.value)}
            />
            <Button type="submit" disabled={!name.trim()} loading={create.isPending}>
              Create token
            </Button>
          </Group>
          <ErrorAlert error={create.error} title="No token was made" />
          {create.data && <NewToken token={create.data.token} />}
          {tokens.isPending && <Loading />}
          {tokens.error && <ErrorState error={tokens.error} onRetry={tokens.refetch} />}
          {tokens.data?.count === 0 && <EmptyState icon={KeyRound} title="You have no tokens" />}
          {Boolean(tokens.data?.count) && (
            <Table className="stacked">
              <Table.Thead>
                <Table.Tr>
                  <Table.Th>Name</Table.Th>
                  <Table.Th>Created</Table.Th>
                  <Table.Th>Last used</Table.Th>
                  <Table.Th>
                    <VisuallyHidden>Actions</VisuallyHidden>
                  </Table.Th>
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {tokens.data?.items.map((token) => (
                  <Table.Tr key={token.id}>
                    <Table.Td fw={560}>{token.name}</Table.Td>
                    <Table.Td data-label="Created">
                      <Ago time={token.created_at} />
                    </Table.Td>
                    <Table.Td c="dimmed" data-label="Last used">
                      {token.last_used_at ? <Ago time={token.last_used_at} /> : "Never"}
                    </Table.Td>
                    <Table.Td ta="right" data-corner>
                      <Button
                        size="compact-xs"
                        variant="subtle"
                        color="red"
                        onClick={() => setRevoking(token)}
                      >
                        Revoke
                      </Button>
                    </Table.Td>
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </Table>
          )}
        </Panel>
      </Columns>
      {revoking && (
        <Confirm
          title="Revoke this token?"
          verb="Revoke"
          onClose={() => setRevoking(undefined)}
          action={async () => {
            await unwrap(
              api.DELETE("/api/v1/tokens/{id}", { params: { path: { id: revoking.id } } }),
            );
            if (create.data?.id === revoking.id) create.reset();
          }}
        >
          Whatever uses “{revoking.name}” is refused from now on.
        </Confirm>
      )}
    </Page>
  );
}

function NewToken({ token }: { token: string }) {
  return (
    <Alert color="green" title="Copy it now. It is not shown again.">
      <Group gap="xs">
        <Code fz="sm" style={{ overflowWrap: "anywhere" }}>
          {token}
        </Code>
        <CopyButton value={token}>
          {({ copied, copy }) => (
            <Button size="compact-sm" variant="default" onClick={copy}>
              {copied ? "Copied" : "Copy"}
            </Button>
          )}
        </CopyButton>
      </Group>
    </Alert>
  );
}
