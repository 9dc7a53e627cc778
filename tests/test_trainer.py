import datasets
from transformers import AutoTokenizer
from trl import SFTConfig, SFTTrainer

from glan import api
from support import CASES, CHAT_MODEL, EXAM, SAMPLE, read_jsonl

BUDGET = 400


def settings(folder):
    return SFTConfig(
        str(folder / "model"),
        max_length=BUDGET,
        max_steps=2,
        per_device_train_batch_size=1,
        bf16=False,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
    )


def test_trl_trains_on_answers_alone_and_every_row_keeps_its_end_token(tmp_path):
    api.refresh(
        SAMPLE,
        tmp_path / "release",
        benchmark=EXAM,
        config="sft",
        max_example_tokens=BUDGET,
        tokenizer=CHAT_MODEL,
    )
    train = datasets.load_dataset(str(tmp_path / "release"), "sft")["train"]
    trainer = SFTTrainer(CHAT_MODEL, settings(tmp_path), train_dataset=train)
    assert len(trainer.train_dataset) == len(train) > 3
    for row, prepared in zip(train, trainer.train_dataset, strict=True):
        labels = trainer.data_collator([prepared])["labels"][0]
        learned = trainer.processing_class.decode(labels[labels != -100])
        assert (
            learned.rstrip() == row["completion"][0]["content"] + trainer.processing_class.eos_token
        )
    outcome = trainer.train()
    assert outcome.global_step == 2 and 0 < outcome.training_loss < 20


TOOL_TEMPLATE = (
    "{% for tool in tools or [] %}[tool {{ tool.function.name }}]{% endfor %}"
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}"
    "{% for call in turn.tool_calls or [] %}[call {{ call.function.name }}]{% endfor %}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def test_trl_sees_tools_and_calls_and_puts_loss_on_the_last_turn_alone(tmp_path):
    (answered,) = read_jsonl(CASES / "training/tool-calls.jsonl")
    calling = answered | {"messages": answered["messages"][:2]}
    api.refresh([answered, calling], tmp_path / "release", benchmark=EXAM, config="sft")
    rows = datasets.load_dataset(str(tmp_path / "release"), "sft", split="all").sort("id")
    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL, chat_template=TOOL_TEMPLATE)
    trainer = SFTTrainer(
        CHAT_MODEL, settings(tmp_path), train_dataset=rows, processing_class=tokenizer
    )
    batches = [trainer.data_collator([prepared]) for prepared in trainer.train_dataset]
    seen = tokenizer.decode(batches[0]["input_ids"][0])
    assert "[tool get_tide]" in seen and "[call get_tide]" in seen and "tool\n14:20" in seen
    assert [tokenizer.decode(b["labels"][b["labels"] != -100]) for b in batches] == [
        "오후 2시 20분입니다.<|im_end|>\n",
        "[call get_tide]<|im_end|>\n",
    ]
    assert 0 < trainer.train().training_loss < 20
