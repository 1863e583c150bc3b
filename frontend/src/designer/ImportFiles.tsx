import { Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ComponentProps } from "react";
import { preview } from "../api/preview";
import { joinTexts, MOST_CHARACTERS } from "../manifests/text";
import { FileDrop } from "../ui/FileDrop";
import { ErrorAlert, Loading, ProblemList } from "../ui/states";
import { Finding } from "./Checks";
import { Contents } from "./Contents";
import { Redacted } from "./Redacted";

interface Props extends Omit<ComponentProps<typeof FileDrop>, "onFiles"> {
  /** What the designer holds. Absent where that is too large to be edited. */
  design?: { text: string; replace: (text: string) => void; isStarter: boolean };
  /** For files too large for the designer, which can only be saved as they are. */
  onUpload: (files: File[]) => void;
}

/** Takes files, shows what the server made of them, and only then puts them in the design. */
export function ImportFiles({ design, onUpload, ...drop }: Props) {
  const reading = useMutation({ mutationFn: (files: File[]) => preview({ files, partial: true }) });
  const { data, variables: files = [], reset } = reading;
  const tooLarge = data?.too_large || (data?.manifests?.length ?? 0) > MOST_CHARACTERS;
  const imported = !tooLarge && design && data?.manifests;
  const existing = design && !design.isStarter ? design.text : "";
  const closing = (action: () => void) => () => {
    action();
    reset();
  };
  return (
    <>
      <FileDrop {...drop} onFiles={reading.mutate} />
      <ErrorAlert error={reading.error} title="The files could not be read" />
      <Modal
        opened={reading.isPending || reading.isSuccess}
        onClose={reset}
        size="lg"
        title={`Import ${files.length === 1 ? files[0]?.name : `${files.length} files`}`}
      >
        <Stack>
          {reading.isPending && <Loading label="Reading" />}
          {tooLarge && (
            <Finding look="info" title="Too large to edit in the browser">
              It can be saved as it is, in place of what is here. A worker then reads it.
            </Finding>
          )}
          {data && data.problems.length > 0 && (
            <Finding look="bad" title="To be fixed before it can be saved">
              <ProblemList problems={data.problems} />
            </Finding>
          )}
          {data?.description && <Contents description={data.description} />}
          {data && data.warnings.length > 0 && (
            <Finding look="warning" title="Worth knowing">
              <ProblemList problems={data.warnings} />
            </Finding>
          )}
          <Redacted redacted={data?.redacted} ahead />
          {imported && design.isStarter && (
            <Finding look="info" title="It takes the place of the example pool" />
          )}
          <Group justify="flex-end" gap="xs" data-edits>
            <Button variant="default" onClick={reset}>
              Cancel
            </Button>
            {imported && existing.trim() && (
              <Button variant="default" onClick={closing(() => design.replace(imported))}>
                Replace everything
              </Button>
            )}
            {imported ? (
              <Button onClick={closing(() => design.replace(joinTexts(existing, imported)))}>
                Add to the design
              </Button>
            ) : (
              <Button
                disabled={!data || data.problems.length > 0}
                onClick={closing(() => onUpload(files))}
              >
                {data ? "Save as it is" : "Add to the design"}
              </Button>
            )}
          </Group>
        </Stack>
      </Modal>
    </>
  );
}
