import datasets
from trl import SFTConfig, SFTTrainer

from glan import api
from support import CHAT_MODEL, EXAM, SAMPLE

BUDGET = 400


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
    settings = SFTConfig(
        str(tmp_path / "model"),
        max_length=BUDGET,
        max_steps=2,
        per_device_train_batch_size=1,
        bf16=False,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
    )
    trainer = SFTTrainer(CHAT_MODEL, settings, train_dataset=train)
    assert len(trainer.train_dataset) == len(train) > 3
    for row, prepared in zip(train, trainer.train_dataset, strict=True):
        labels = trainer.data_collator([prepared])["labels"][0]
        learned = trainer.processing_class.decode(labels[labels != -100])
        assert (
            learned.rstrip() == row["completion"][0]["content"] + trainer.processing_class.eos_token
        )
    outcome = trainer.train()
    assert outcome.global_step == 2 and 0 < outcome.training_loss < 20
