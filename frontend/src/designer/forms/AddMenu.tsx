import { Button, Menu, Text } from "@mantine/core";
import { Plus } from "lucide-react";

interface Props<Choice> {
  label: string;
  choices: Choice[];
  hint: (choice: Choice) => string;
  onChoose: (choice: Choice) => void;
}

export function AddMenu<Choice extends { label: string }>(props: Props<Choice>) {
  return (
    <Menu position="bottom-end" shadow="md" width={260}>
      <Menu.Target>
        <Button variant="default" size="xs" leftSection={<Plus size={14} />}>
          {props.label}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {props.choices.map((choice) => (
          <Menu.Item key={choice.label} onClick={() => props.onChoose(choice)}>
            {choice.label}{" "}
            <Text size="xs" c="dimmed">
              {props.hint(choice)}
            </Text>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
